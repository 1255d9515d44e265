"""Everyday tasks for a model that has file, shell and note tools."""
