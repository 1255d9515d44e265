"""The released path of `handyman.workspace.edits.operations`, which users' toolboxes import."""

from handyman.workspace.edits.operations import Replaced, Span, append, insert_after, replace, splice

__all__ = ["Replaced", "Span", "append", "insert_after", "replace", "splice"]
