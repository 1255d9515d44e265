"""The words that a successful answer must not hold, even in a quotation."""

import re


def is_alarming(text: str) -> bool:
    """True if some clients would take an answer with this text for a refusal."""
    return re.search("fail|error|exception", text, re.IGNORECASE) is not None
