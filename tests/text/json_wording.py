"""The messages of `json` that differ between versions of Python."""

import sys

TRAILING_COMMA = (
    "Illegal trailing comma before end of object"
    if sys.version_info >= (3, 13)
    else "Expecting property name enclosed in double quotes"
)
