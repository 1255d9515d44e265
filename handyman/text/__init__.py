"""Pure helpers for text: encodings, cutting to size, and suggestions."""
