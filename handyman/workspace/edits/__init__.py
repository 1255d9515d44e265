"""Edits to a text, as pure functions: replacing, patching and comparing."""
