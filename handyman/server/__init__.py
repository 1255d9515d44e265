"""The ways in which clients reach the tools: the FastAPI application and stdio."""
