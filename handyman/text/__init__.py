"""Pure functions on text: encodings, edits, cutting to size, and wording."""
