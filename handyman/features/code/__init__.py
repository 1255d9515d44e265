"""Declarations in source files. Parsing runs in worker processes, on text that the server has read."""
