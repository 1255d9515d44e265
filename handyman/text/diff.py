"""The released path of `handyman.workspace.edits.diff`, which users' toolboxes import."""

from handyman.workspace.edits.diff import short_diff

__all__ = ["short_diff"]
