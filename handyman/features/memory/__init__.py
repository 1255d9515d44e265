"""Notes, issues and the change log. The services return data, and formatting.py turns it into text."""
