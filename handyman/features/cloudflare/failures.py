"""The error that the `cf_` tools report, with its code."""

from typing import Any, Literal

from handyman.errors import ToolError

Code = Literal["CONFIG_ERROR", "VALIDATION_ERROR", "DEPENDENCY_ERROR", "ENOENT", "HTTP_ERROR"]


class WorkerError(ToolError):
    def __init__(self, code: Code, message: str, **details: object) -> None:
        super().__init__(message)
        self.result: dict[str, Any] = {"ok": False, "code": code, "error": message, **details}


def invalid(message: str) -> WorkerError:
    return WorkerError("VALIDATION_ERROR", message)
