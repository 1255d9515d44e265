"""Detects writes that look like mistakes."""
