"""Recognises what a prompt asks for, by its English words."""

import re

# A verb gives an order only at the start of a clause, and not in a question such as "how do I fix it?".
_CLAUSE = r"(?:^|[.,:;!?]\s|\b(?:please|and|then|so|(?:can|could|would)\ you)\s)\s*"
_MEND = r"""fix|correct|repair|debug|sort\ (?:it|that|this)\ out|put\ (?:it|that|this)\ right
    |(?:make|get)\ (?:\S+\ ){1,4}(?:pass|passing|green|work|working)"""
_CHANGE = rf"""(?ix)\bshould\ be\ (?:called|named|renamed)\b|{_CLAUSE}
    (?:{_MEND}|change|update|replace|rename|remove|delete|move|add|append|put|set|edit|raise|lower
    |increase|reduce|bump|upgrade|drop|turn|switch|(?:make|get|sort|take|call)\ it)\b"""
_OTHER_WORK = rf"""(?ix)\bshould\ (?!I\b)|\b(?:can|could|would)\ you\ (?!tell|show|check|find|see|run)
    |{_CLAUSE}(?:write|create|save|make|insert|copy|note|take|get|mark|tick|undo|revert|restore)\b"""
_INQUIRY = rf"""(?ix){_CLAUSE}(?:(?:at|in|on|for|to|from)\ )?
    (?:(?:what|how)(?!\ about)|which|who|when|where|why|(?:tell|show|give)\ me)\b
    |(?:^|[.?!]\s)(?:does|is|are|do\ (?:I|we|the))\b"""
_START = rf"""(?:{_CLAUSE}|\byou(?:.ll)?\ (?:have\ to|need\ to|must)\ )
    (?:run|execute|start|launch|(?:bring|fire|spin)\ up)\b"""
_RUN = rf"(?ix){_START}[^,;?]*\.(?:py|sh|js)\b|\.(?:py|sh|js)\b.*{_START}\ it\b"
_OUTPUT = r"""(?ix)\.(?:py|sh|js)\W+(?:print|output)\b|\boutput\ of\ \S+\.(?:py|sh|js)\b
    |\bhow\ (?:many|much)\b.*\.(?:py|sh|js)\ script"""
_EARLIER = r"(?:how|what|where|the\ way|(?:its|the)\ (?:previous|original|earlier|old))\b"
# "Put the port back to 80" gives the value itself, and the newest edit may be another.
_UNDO = rf"""(?ix){_CLAUSE}(?:undo|revert|restore|recover|roll\ back
        |(?:reverse|cancel|take\ back)(?=.*(?:change|edit)))\b
        (?![^.?!]*\b(?:to|from)\ (?!{_EARLIER}))
    |(?:{_CLAUSE}(?:bring|put|get|give|roll|take|change|move)|\bI(?:\ want|\ need|.d\ like)
        |\b(?:can|could|may)\ I\ (?:have|get))\b(?:[^.?!]|\.\w)*
        \bback(?:[.,?!]|$|\ please|\ as\b|\ (?:to\ )?{_EARLIER})
    |(?:\b(?:want|need)|{_CLAUSE}go\ back\ to)\ the\ (?:old|previous|earlier)\ (?:one|version)\b"""
_REMEMBER = rf"(?ix)\bfor\ (?:later|next\ time)\b|{_CLAUSE}(?:remember|(?:keep|bear)\ (?:this\ )?in\ mind)\b"
_QUESTION = r"(?i)(?<!out )(?<! to )\b(?:how(?! many| much)|why)\b.*?(?:[.?!](?=\s)|$)"
_WORDS_ONLY = rf"""(?ix)\b(?:explain|suggest)\b
    |(?:{_CLAUSE}|\bbut\ )do(?:n.t|\ not)\b(?!\ \w+\ the\ tests?\b)"""
_FAULT = r"(?i)\b(?:fix|repair|bug|fail|broken|wrong|crash|pass\b|green\b|test)"
# The user wants the test itself changed, or something that no test shows.
_NOT_THE_CODE = r"""(?ix)\b(?:typo|spelling|comment|docstring)|\b(?:outdated|out\ of\ date|stale|obsolete)\b
    |\btest\S*\ (?:itself\ )?(?:is|are)\ (?:wrong|incorrect)
    |\bnot\ the\ code\b|\bcode\ is\ (?:right|correct|fine)
    |\b(?<!not\ )(?<!n.t\ )(?:update|correct|change|adjust|rewrite)\ (?:the\ )?(?:test|assert|expect)"""
_EVERYWHERE = r"""(?ix)\b(?:everywhere|wherever|callers|them\ all|every\ mention
    |(?:three|four|five|several|both)\ files
    |(?:every|all|whole|entire|across|throughout)(?:\ (?:the|my|our|this))?
        \ (?:file(?<!whole\ file)|code|project|repo))"""
_LIMIT = r"""(?ix)\b(?:except|but|apart|only|just|leave|not|don.t)\b
    |\b(?:everywhere|files?|appears|occurs)\ (?:in|under|of)\ (?!(?:\w+\ ){0,2}(?:project|code|repo))"""
_NEEDS_TO_PASS = r"(?i)\b(?:needs? to|ha(?:s|ve) to|must|should) (?:pass|be green)\b[^?]*$"
# A plain word may be only the end of a longer name, and a short number may be anything.
_TERM = r"""(?:"[^"]+"|`[^`]+`|(?=\S*(?:\w[_.@/]\w|\d\d\d|[a-z][A-Z]))\w[\w.@/:-]{2,}\w)"""
_REPLACEMENT = rf"""(?x)(?:(?i:\b(?:from|replace|rename|change)\ (?:[a-z]+\ ){{0,2}})|^(?=\S+\ should))
    ({_TERM})\ (?:to|with|should\ be\ (?:called|named))\ ({_TERM}|\w+)
    (?=[.,;!?]?$|[.,;!?]\s|\ (?:in|and|across|throughout|everywhere|wherever)\b)"""


def asks_for_change(prompt: str) -> bool:
    return _orders(_CHANGE, prompt)


def only_asks(prompt: str) -> bool:
    """True for a question that comes with no order to change anything."""
    orders = (re.search(pattern, prompt) for pattern in (_CHANGE, _OTHER_WORK))
    return bool(re.search(_INQUIRY, prompt)) and not any(orders)


def asks_for_fix(prompt: str) -> bool:
    return asks_for_change(prompt) and bool(re.search(_FAULT, prompt))


def asks_to_pass_test(prompt: str) -> bool:
    is_about_test = re.search(r"(?i)(?<![a-z])(?:py)?tests?(?![a-z])", prompt)
    is_code = is_about_test and not re.search(_NOT_THE_CODE, prompt)
    return bool(is_code) and any(
        _orders(order, prompt) for order in (rf"(?ix){_CLAUSE}(?:{_MEND})\b", _NEEDS_TO_PASS)
    )


def asks_for_run(prompt: str) -> bool:
    return _orders(_RUN, prompt) or bool(re.search(_OUTPUT, prompt))


def speaks_of_starting(prompt: str) -> bool:
    return _orders(r"(?i)\b(?:start|launch|run|running)\b", prompt)


def asks_to_remember(prompt: str) -> bool:
    return bool(re.search(_REMEMBER, prompt)) and not (only_asks(prompt) or asks_for_change(prompt))


def asks_for_undo(prompt: str) -> bool:
    return _orders(_UNDO, prompt)


def speaks_of_renaming(prompt: str) -> bool:
    return bool(re.search(r"(?i)\b(?:(?:re)?named?|call(?:ed| it)|move)\b", prompt))


def speaks_of_naming(prompt: str) -> bool:
    return bool(re.search(r"(?i)\b(?:(?:re)?name|should be (?:called|named))\b", prompt))


def asks_to_add(prompt: str) -> bool:
    return _orders(rf"(?ix){_CLAUSE}(?:add|append|put|insert)\b", prompt)


def speaks_of_updating(prompt: str) -> bool:
    return bool(re.search(r"(?i)\b(?:update|change|correct|fix|set|tick|instead|rather|not \d+)\b", prompt))


def asks_to_take_off(prompt: str) -> bool:
    return _orders(
        rf"(?ix){_CLAUSE}(?:(?:remove|delete|drop)\b[^.?!]*\bfrom|(?:take|cross|strike)\b[^.?!]*\boff)\b",
        prompt,
    )


def speaks_of_files(prompt: str) -> bool:
    return bool(
        re.search(r"(?i)\b(?:folder|directory|(?:remove|delete|move|rename) (?:\S+ ){0,3}file)", prompt)
    )


def speaks_of_a_part(prompt: str, name: str) -> bool:
    """True if the prompt is about something in the file of this name, and not about the file."""
    return bool(re.search(rf"(?i)\b(?:from|off|out of|in) (?:the |my )?\S*{re.escape(name)}", prompt))


def points_back(prompt: str) -> bool:
    return bool(re.search(r"(?i)\b(?:it|that|them|this|last)\b", prompt))


def means_everywhere(prompt: str) -> bool:
    return bool(re.search(_EVERYWHERE, prompt)) and not sets_limits(prompt)


def sets_limits(prompt: str) -> bool:
    return bool(re.search(_LIMIT, prompt))


def replacement(prompt: str) -> tuple[str, str] | None:
    """Return the old and the new text, if the prompt orders one change and spells out both."""
    pairs = re.findall(_REPLACEMENT, prompt) if asks_for_change(prompt) else []
    if len(pairs) != 1 or not (re.fullmatch(_TERM, pairs[0][1]) or speaks_of_renaming(prompt)):
        return None
    return pairs[0][0].strip('"`'), pairs[0][1].strip('"`')


def _orders(pattern: str, prompt: str) -> bool:
    return bool(re.search(pattern, re.sub(_QUESTION, ".", prompt))) and not re.search(_WORDS_ONLY, prompt)
