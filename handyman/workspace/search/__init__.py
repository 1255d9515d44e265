"""Walking and searching the workspace under git's ignore rules."""
