"""Processes for work that a thread could not be stopped in, such as parsing and rendering."""
