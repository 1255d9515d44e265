"""Rewrites the syntax of Python 3.12 to 3.15 so that 3.11 can parse it. Every line keeps its number.

A project may be newer than the server. Its files are rewritten, not excused, so real faults are still found.
"""

import regex

_TOKEN = regex.compile(
    r"""
    (?(DEFINE)
      (?P<plain> "{3} (?:\\[\s\S]|(?!"{3})[\s\S])*+ "{3} | " (?:\\[\s\S]|[^"\n])*+ "
               | '{3} (?:\\[\s\S]|(?!'{3})[\s\S])*+ '{3} | ' (?:\\[\s\S]|[^'\n])*+ ' )
      (?P<part> \{\{ | \\[^{] | (?&field) )
      (?P<filled> \b (?i:r?[ft]|[ft]r)
        (?: "{3} (?:(?&part)|(?!"{3})[^{])*+ "{3} | " (?:(?&part)|[^"{\n])*+ "
          | '{3} (?:(?&part)|(?!'{3})[^{])*+ '{3} | ' (?:(?&part)|[^'{\n])*+ ' ) )
      (?P<atom> (?&filled) | (?&plain) | \#.* | (?&group) )
      (?P<group> [(\[{] (?:(?&atom)|[^()\[\]{}'"])*+ [)\]}] )
      (?P<field> \{ (?:(?&atom)|[^()\[\]{}'":])*+ (?::(?:(?&field)|[^{}])*+)? \} )
    )
    (?P<string>(?&filled)) | (?&plain) | \#.*
    | \b (?:def|class) [ ]+ \w+ [ ]* \K (?=\[) (?P<drop>(?&group))
    | (?:^|[:;]) [ \t]* \K type [ ]+ (?P<keep>\w+) [ ]* (?P<drop>(?=\[)(?&group))? (?=[ ]*=)
    | ^ [ \t]* \K lazy [ ]+ (?P<keep>import|from) \b
    | ^ [ \t]* except \b \*? [ ]* \K (?P<types>[\w.]+ (?:[ ]*,[ ]*[\w.]+)++) (?=[ ]*:)
    """,
    regex.VERBOSE | regex.MULTILINE,
)


def as_older_python(text: str) -> str:
    return _TOKEN.sub(_older, text)


def _older(token: regex.Match[str]) -> str:
    breaks = "\\\n" * token[0].count("\n")
    if token["string"]:
        # The space keeps these quotes apart from those of a string that follows.
        return f'f"{breaks}" '
    if token["types"]:
        return f"({token[0]})"
    return f"{token['keep'] or ''}{breaks}" if token["keep"] or token["drop"] else token[0]
