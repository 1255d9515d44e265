"""Gives freed memory back to the system."""

from collections.abc import Callable

_trim: Callable[[int], object] | None
try:
    import ctypes

    _trim = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_size_t)(("malloc_trim", ctypes.CDLL(None)))
except (ImportError, AttributeError):  # No ctypes in this Python, or no glibc.
    _trim = None


def release_free_memory() -> None:
    """Otherwise the process stays as large as its heaps have ever been."""
    if _trim:
        _trim(0)
