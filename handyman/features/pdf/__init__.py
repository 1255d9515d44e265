"""The conversion of Markdown to PDF."""
