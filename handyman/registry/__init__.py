"""Toolboxes: their manifests, arguments, profiles and results."""
