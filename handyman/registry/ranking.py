"""Ranks tools by the words that they share with a request. It needs no model and no index."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from handyman.registry.manifest import Tool

_WORD = re.compile(r"[A-Z]?[a-z]+(?![^\W\d_A-Z])|[A-Z]+(?![^\W\d_])|[^\W\d_]+")
_NAME = re.compile(r"[\w-]+")
_URL = re.compile(r"(?:https?://|www\.|(?<![\w./-])[\w.-]+\.(?:com|org|net|io|dev|edu|gov)\b)\S*")
_FILE_NAME = re.compile(r"(?<![\w/-])[\w/-]+\.[A-Za-z]{1,5}\b")
_ENDING = re.compile(r"(?<=...)(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$")
_FILLER = re.compile(
    r"an?|about|all|and|are|as|at|be|by|can|do|does|for|from|give|gives|how|i|if|in|into|is|its?|me|my|need"
    r"|of|on|one|or|our|please|s|so|that|the|then|there|this|to|use|want|we|what|which|with|you|your"
    r"|any|could|d|did|had|has|have|just|ll|m|now|re|some|t|them|these|they|those|us|ve|was|were|will|would"
)
# People's words for what the tools call by the first word of the line.
_ALIKE = """
folder directory dir
delete remove erase
read show open view display print
search find grep look locate
write create save make
replace edit change modify fix
run execute
undo revert restore
store remember note memory
issue ticket bug
web internet online news
fetch download
move rename
add sum plus
remote cloud cloudflare
settings configuration config
dependency library
document doc artifact
"""
_REQUEST_CHARS = 4000


def rank_tools(tools: Iterable[Tool], request: str) -> list[Tool]:
    """The tools that share a word with `request`, best first. Equals keep their order."""
    if len(request) > _REQUEST_CHARS:
        # What is asked stands before or after a pasted text.
        request = f"{request[: _REQUEST_CHARS // 2]} {request[-_REQUEST_CHARS // 2 :]}"
    entries = [(tool, _weights(tool)) for tool in tools]
    holders = Counter(term for _, weights in entries for term in weights)
    wanted = _wanted(request)
    named = set(_NAME.findall(request.lower()))

    def score(tool: Tool, weights: dict[str, float]) -> tuple[bool, float]:
        shared = sum(
            share * weights[term] * math.log(1 + len(entries) / holders[term])
            for term, share in wanted.items()
            if term in weights
        )
        # A name of one word, such as `add`, is more often meant as that word.
        return "_" in tool.name and tool.name.lower() in named, shared

    scored = [(score(tool, weights), tool) for tool, weights in entries]
    scored.sort(key=lambda pair: pair[0], reverse=True)
    return [tool for points, tool in scored if any(points)]


def _wanted(request: str) -> dict[str, float]:
    """The request's terms. Those that it only implies count for less."""
    # The words in a name say nothing of what is to be done: notes.txt is a file, and not a note.
    plain, files = _FILE_NAME.subn(" file ", _URL.sub(" url fetch ", request))
    said = _terms(plain)
    groups = [_terms(line) for line in _ALIKE.strip().splitlines()]
    implied = {term: 0.6 for group in groups if set(group) & set(said) for term in group}
    return dict.fromkeys(_terms("read" * bool(files)), 0.3) | implied | dict.fromkeys(said, 1.0)


def _weights(tool: Tool) -> dict[str, float]:
    parameters = " ".join(
        f"{name} {rule.get('description', '')} {rule.get('enum', '')}"
        for name, rule in tool.properties.items()
    )
    fields = (
        (f"{parameters} {tool.toolset}", 0.5),
        (tool.description, 1.0),
        (str(tool.entry.get("keywords", "")), 2.0),
        (tool.name, 2.0),
    )
    weights: dict[str, float] = {}
    for text, weight in fields:
        terms = set(_terms(text[:_REQUEST_CHARS]))
        for term in terms:
            # One word among many says less about the tool.
            weights[term] = weights.get(term, 0) + weight / len(terms) ** 0.25
    return weights


@lru_cache(maxsize=2048)
def _terms(text: str) -> tuple[str, ...]:
    words = (word.lower() for word in _WORD.findall(text))
    return tuple(_stem(word) for word in words if not _FILLER.fullmatch(word))


def _stem(word: str) -> str:
    """Crude, but the same on both sides: `committed` and `commits` are `commit`."""
    return re.sub(r"(.)\1$", r"\1", _ENDING.sub("", word))
