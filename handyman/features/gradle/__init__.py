"""Gradle projects: their layout, their runs and their dependencies."""
