"""The pydantic validator for one parameter of a tool, built from the parameter's JSON Schema.

pydantic's lax mode reads "5" as a number and "true" as a boolean. The other repairs run before it.
"""

import json
import math
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, FailFast, Field

from handyman.settings.validation import (
    Array,
    Boolean,
    MismatchError,
    Object,
    String,
    Validator,
    expecting,
    validator,
)
from handyman.text.clip import compact_json
from handyman.text.encoding import has_surrogate

# Beyond this range, a client that holds numbers as floats would round an integer.
_SAFE_RANGE = Field(ge=-(2**53), le=2**53)
_TYPES: dict[str, Any] = {
    "string": String,
    "integer": Annotated[int, expecting("a whole number"), _SAFE_RANGE, expecting("a smaller number")],
    "number": Annotated[int | float, expecting("a number")],
    "boolean": Boolean,
    "array": Array,
    "object": Object,
}


def parameter_validator(
    rule: Mapping[str, Any],
    bounds: Sequence[Any] = (None, None),
    *,
    exact: bool = False,
    required: bool = True,
) -> Validator:
    """Return a validator that converts no type if `exact`, and gives None where the default is meant."""
    kind = str(rule.get("type"))
    steps: list[object] = [AfterValidator(_encodable)]
    if not exact:
        steps.append(BeforeValidator(partial(_repaired, kind)))
    if "enum" in rule:
        steps.append(_one_of(rule["enum"]))
    if isinstance(rule.get("items"), dict):
        item = AfterValidator(parameter_validator(rule["items"], exact=exact))
        # Without FailFast, pydantic would collect an error for every item of a long list.
        steps.append(_only_for((list,), validator(list[Annotated[Any, item]], FailFast())))
    if any(end is not None for end in bounds):
        steps.append(_within(*bounds, optional=not (required or exact)))
    return validator(_TYPES.get(kind, Any), *steps, strict=exact)


def _repaired(kind: str, value: Any) -> Any:
    """Return what was evidently meant as a value of that JSON type. pydantic then judges the result."""
    match kind, value:
        case "string" | "integer" | "number" | "array", bool():
            # Python counts true as the number 1. No type accepts None.
            return None
        case "string", int() | float() if value % 1 == 0:
            # Some clients send every number as a float. 1.10 would lose a digit, so only whole ones pass.
            return str(int(value))
        case "integer" | "number" | "boolean", str():
            return value.strip()
        case "object", str():
            return _decoded(value)
        case "array", str() if isinstance(decoded := _decoded(value), list):
            return decoded
        case "array", str() | int() | float():
            return [value]
    return value


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _encodable(value: Any) -> Any:
    """Refuse what Python's JSON parser can produce but UTF-8 JSON cannot hold."""
    if isinstance(value, float) and not math.isfinite(value):
        raise MismatchError("a finite number")
    if has_surrogate(compact_json(value) if isinstance(value, list | dict) else str(value)):
        raise MismatchError("valid Unicode, without a lone surrogate (\\ud800 to \\udfff)")
    return value


def _one_of(enum: Sequence[Any]) -> AfterValidator:
    # pydantic cannot build a Literal that is empty or holds a lone surrogate.
    options = tuple(option for option in enum if not has_surrogate(str(option)))
    validate = validator(Literal[options or None], expecting("one of " + ", ".join(map(str, options))))

    def choose(value: object) -> object:
        alike = [option for option in options if _folded(option) == _folded(value)]
        chosen = alike[0] if len(alike) == 1 and value not in options else value
        validate(chosen)
        return chosen

    return AfterValidator(choose)


def _folded(option: object) -> str:
    return re.sub(r"[\s_-]+", "-", str(option).strip().lower())


def _within(low: float | None, high: float | None, *, optional: bool) -> AfterValidator:
    ends = [f"{words} {end}" for words, end in (("at least", low), ("at most", high)) if end is not None]
    validate = validator(int | float, Field(ge=low, le=high), expecting(" and ".join(ends)))
    # Some models fill in 0 for each number that they do not care about.
    zero_is_blank = optional and low is not None and low > 0
    return _only_for((int, float), lambda number: None if zero_is_blank and number == 0 else validate(number))


def _only_for(types: tuple[type, ...], validate: Validator) -> AfterValidator:
    """Let values of other types pass, as a keyword of JSON Schema does when `type` allows several."""
    return AfterValidator(lambda value: validate(value) if type(value) in types else value)
