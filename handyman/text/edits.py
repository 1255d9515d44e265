"""The released path of `handyman.workspace.edits.operations`, which users' toolboxes import."""

from handyman.workspace.edits.operations import append, insert_after, replace

__all__ = ["append", "insert_after", "replace"]
