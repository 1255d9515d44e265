"""Web search, and the download and reading of web pages."""
