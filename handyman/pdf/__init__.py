"""Markdown as a PDF."""
