"""Toolboxes: their manifests, and the modules that hold their handlers."""
