"""Validation by pydantic, with refusals in our own words.

pydantic's own report runs over several lines and quotes the value, which may be a secret. A small model or
a person needs only to be told what is wanted, such as "a whole number".
"""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import TypeAdapter, ValidationError, WrapValidator

Validator = Callable[[Any], Any]
"""A function that returns the validated value, or raises MismatchError."""


class MismatchError(ValueError):
    """A value was refused. The message is a phrase that says what is wanted instead."""

    def __init__(self, wanted: str, path: tuple[str | int, ...] = ()) -> None:
        super().__init__(wanted)
        self.path = path
        """The keys and indexes that lead to the refused part of the value."""


def validator(kind: Any, *steps: object, strict: bool = False) -> Validator:
    """Return a validator for `Annotated[kind, *steps]`, in which `expecting` words every check."""
    adapter = TypeAdapter(Annotated[kind, *steps])

    def validate(value: object) -> Any:
        try:
            return adapter.validate_python(value, strict=strict)
        except ValidationError as error:
            raise _mismatch(error) or MismatchError("a valid value") from None

    return validate


def expecting(wanted: str) -> WrapValidator:
    """Return an annotation that words the refusal of each check before it that has no wording yet."""

    def validate(value: object, handler: Validator) -> Any:
        try:
            return handler(value)
        except ValidationError as error:
            raise _mismatch(error) or MismatchError(wanted) from None

    return WrapValidator(validate)


def _mismatch(error: ValidationError) -> MismatchError | None:
    """Return the first of pydantic's errors, if it has been worded."""
    first = error.errors()[0]
    cause = first.get("ctx", {}).get("error")
    if not isinstance(cause, MismatchError):
        return None
    return MismatchError(str(cause), (*first["loc"], *cause.path))


String = Annotated[str, expecting("a string")]
Boolean = Annotated[bool, expecting("true or false")]
Array = Annotated[list[Any], expecting("a list")]
Object = Annotated[dict[Any, Any], expecting("an object")]
