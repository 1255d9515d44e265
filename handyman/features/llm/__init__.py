"""A client for language models. It knows nothing of the tools' registry or of the agent loop."""
