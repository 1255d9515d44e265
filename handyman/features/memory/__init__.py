"""Notes, issues and the change log. Services give data; `wording` turns it into text."""
