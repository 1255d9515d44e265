"""Seeded near-miss edits and patches.

Each case starts from a generated program and an intended change, from which the right result is rendered.
The call is that change as a careless model would send it. The slips are modelled, not recorded.
"""

import random
from dataclasses import dataclass
from itertools import count


@dataclass(frozen=True)
class Style:
    suffix: str
    unit: str
    opener: str
    closer: str
    statement: str


STYLES = [
    Style("py", "    ", "if ready_{}:", "", "total_{0} = step({0})"),
    Style("kt", "    ", "if (ready{}) {{", "}", "val total{0} = step({0})"),
    Style("js", "  ", "for (const x of list{}) {{", "}", "step{0}(x, '{0}');"),
    Style("go", "\t", "if ready{} {{", "}", "total{0} := step({0})"),
    Style("yaml", "  ", "group{}:", "", "key{0}: value {0}"),
]
CHANGES = ["reword", "add", "add after a gap", "wrap", "add a block", "remove"]


@dataclass(frozen=True)
class Case:
    slip: str
    tool: str
    before: bytes
    arguments: dict
    after: bytes | None
    """None where the call is ambiguous or wrong, and so must be refused."""


class Program:
    """Lines as (depth, text), and one change: `lines[at]` becomes `new`."""

    def __init__(self, rng, style):
        self.rng, self.style, self._numbers = rng, style, count(100)
        self.lines = [line for _ in range(4) for line in [*self._block(0), (0, "")]][:-1]
        plain = [i for i, (_, text) in enumerate(self.lines) if self._is_statement(text)]
        self.at = rng.choice(plain)
        self.new = self._changed(rng.choice(CHANGES), *self.lines[self.at])

    def _is_statement(self, text):
        return text not in ("", self.style.closer) and not text.endswith((":", "{"))

    def _statement(self, depth):
        return depth, self.style.statement.format(next(self._numbers))

    def _around(self, depth, body):
        opener = self.style.opener.format(next(self._numbers))
        return [(depth, opener), *body, *[(depth, self.style.closer)] * bool(self.style.closer)]

    def _block(self, depth):
        body = []
        for _ in range(self.rng.randint(2, 3)):
            nested = depth < 2 and self.rng.random() < 0.4
            body += self._block(depth + 1) if nested else [self._statement(depth + 1)]
        return self._around(depth, body)

    def _changed(self, change, depth, text):
        return {
            "reword": [self._statement(depth)],
            "add": [(depth, text), self._statement(depth)],
            "add after a gap": [(depth, text), (0, ""), self._statement(depth), self._statement(depth)],
            "wrap": self._around(depth, [(depth + 1, text)]),
            "add a block": [(depth, text), *self._around(depth, [self._statement(depth + 1)])],
            "remove": [],
        }[change]

    def window(self, context):
        """The lines before and after the change that the model quotes."""
        return self.lines[max(0, self.at - context) : self.at], self.lines[
            self.at + 1 : self.at + 1 + context
        ]

    def file(self, changed=False):
        lines = [*self.lines[: self.at], *self.new, *self.lines[self.at + 1 :]] if changed else self.lines
        return "".join(f"{line}\n" for line in render(lines, self.style.unit))


def render(lines, unit, shift=0):
    return [unit * (depth + shift) + text if text else "" for depth, text in lines]


def model_view(program, slips, groups):
    """Each group of lines, indented as the model does it."""
    unit, lowest = program.style.unit, min(depth for group in groups for depth, text in group if text)
    if "other indentation" in slips:
        unit = program.rng.choice([other for other in ("\t", "  ", "    ") if other != unit])
    shift = (
        -lowest
        if "no margin" in slips
        else -min(1, lowest)
        if "too shallow" in slips
        else "too deep" in slips
    )
    return [render(group, "" if "flattened" in slips else unit, shift) for group in groups]


def edit_call(program, slips):
    rng = program.rng
    above, below = program.window(0 if "one line" in slips else rng.randint(1, 3))
    first = program.at - len(above) + 1
    target = [program.lines[program.at]]
    old, new = model_view(program, slips, [[*above, *target, *below], [*above, *program.new, *below]])
    if "wrong word" in slips:
        old[len(above)] += " // as before"
    if "trailing blanks" in slips:
        old = [line + " " * rng.randint(1, 2) for line in old]
    if "numbers" in slips or "numbers in old only" in slips:
        form = rng.choice(["{}|{}", "{}|{}", "{}|{}", "{:>6}\t{}", "{}: {}"])
        old = [form.format(number, line) for number, line in enumerate(old, first)]
        if "numbers" in slips:
            new = [form.format(number, line) for number, line in enumerate(new, first)]
    # Without a final line break, an empty new text would only blank the line.
    whole = not new or rng.random() < 0.3
    texts = ["".join(f"{line}\n" for line in side) if whole else "\n".join(side) for side in (old, new)]
    if "first line trimmed" in slips:
        texts = [text.lstrip(" \t") for text in texts]
    if "fence" in slips:
        texts = [
            f"```{program.style.suffix}\n" + "".join(f"{line}\n" for line in side) + "```"
            for side in (old, new)
        ]
    if "sent with CRLF" in slips:
        texts = [text.replace("\n", "\r\n") for text in texts]
    return dict(zip(("old_text", "new_text"), texts, strict=True))


def patch_call(program, slips):
    rng = program.rng
    above, below = program.window(rng.randint(1, 3))
    first, target = program.at - len(above) + 1, [program.lines[program.at]]
    if program.new[:1] == target:
        groups = [above + target, [], program.new[1:], below]
    else:
        groups = [above, target, program.new, below]
    signed = [
        (s, line)
        for s, lines in zip(" -+ ", model_view(program, slips, groups), strict=True)
        for line in lines
    ]
    sizes = [sum(sign != other for sign, _ in signed) for other in "+-"]
    rows, numbers = [], count(first)
    for sign, line in signed:
        text = f"{next(numbers)}|{line}" if "numbers" in slips and sign != "+" else line
        text += " " * ("trailing blanks" in slips and sign != "+")
        mark = (
            ""
            if ("unmarked context" in slips and sign == " ") or ("bare blanks" in slips and not text)
            else sign
        )
        rows.append(mark + " " * ("space after signs" in slips and sign != " ") + text)
    if "wrong word" in slips:
        rows.insert(0, " no such line")
    first += rng.choice([-1, 3, 40]) * ("wrong line numbers" in slips)
    sizes = [size + rng.choice([-1, 1, 2]) * ("wrong counts" in slips) for size in sizes]
    header = (
        rng.choice(["@@", "@@ ... @@"])
        if "bare header" in slips
        else f"@@ -{first},{sizes[0]} +{first},{sizes[1]} @@"
    )
    rows = rows if "no headers" in slips else ["--- a/f", "+++ b/f", header, *rows]
    if "envelope" in slips:
        rows = ["*** Begin Patch", "*** Update File: f", "@@", *rows[3:], "*** End Patch"]
    if "fence" in slips:
        rows = ["```diff", *rows, "```"]
    if "talk" in slips:
        rows = ["Here is the patch:", "", *rows, "", "It does this:", "- updates the step"]
    return {"patch": ("\r\n" if "sent with CRLF" in slips else "\n").join(rows) + rng.choice(["", "\n"])}


BOTH = [
    *(
        "no margin",
        "too shallow",
        "too deep",
        "other indentation",
        "other indentation+no margin",
        "flattened",
    ),
    *("trailing blanks", "file has CRLF", "sent with CRLF", "no margin+file has CRLF", "no final break"),
    *("numbers", "numbers+file has CRLF", "fence", "fence+no margin", "wrong word"),
]
EDITS = [
    *("one line+no margin", "one line+too shallow", "one line+too deep", "one line+other indentation"),
    *("one line+first line trimmed", "first line trimmed", "first line trimmed+trailing blanks"),
    *("numbers in old only", "one line+numbers", "fence+numbers"),
    *("twice", "twice+one line+no margin", "twice+too deep", "twice+fence"),
]
PATCHES = [
    *(
        "wrong line numbers",
        "wrong counts",
        "wrong line numbers+wrong counts+fence",
        "bare header",
        "no headers",
    ),
    *("no headers+fence", "fence+talk", "envelope", "unmarked context", "space after signs", "bare blanks"),
    *("twice+bare header", "twice+no headers+no margin", "twice+envelope"),
]


def cases(seed, each):
    rng = random.Random(seed)
    for tool, call, kinds in (
        ("replace_in_file", edit_call, EDITS),
        ("apply_file_patch", patch_call, PATCHES),
    ):
        for slip in BOTH + kinds:
            for number in range(each):
                slips, program = slip.split("+"), Program(rng, STYLES[number % len(STYLES)])
                files = [program.file() * (1 + ("twice" in slips)), program.file(changed=True)]
                files = [text.replace("\n", "\r\n") if "file has CRLF" in slips else text for text in files]
                before, after = (
                    text.removesuffix("\n" * ("no final break" in slips)).encode() for text in files
                )
                refused = "twice" in slips or "wrong word" in slips
                yield Case(slip, tool, before, call(program, slips), None if refused else after)
