"""Errors whose text is written for a reader. Anything else that is raised is a bug."""

import errno


class HandymanError(Exception):
    """The base of our errors. Its message says what happened and what to try."""


class ToolError(HandymanError):
    """A tool could not do its job. The model gets the message as an `isError` result."""


class MissingPathError(ToolError):
    """The workspace has no such path. The registry adds the real names to the message."""

    def __init__(self, message: str, path: str = "", *, outside: bool = False) -> None:
        super().__init__(message)
        self.path, self.outside = path, outside


class ConfigError(HandymanError):
    """The operator's set-up is wrong. At start-up it stops the program with one line."""


_ADVICE = {
    errno.ENOSPC: "the disk is full. Free some space and try again",
    errno.EDQUOT: "the disk quota is used up, so the disk is full. Free some space and try again",
    errno.EACCES: "permission denied",
    errno.ENOTDIR: "a part of the path is a file, not a folder",
    errno.EISDIR: "it is a folder, not a file",
    errno.ENOTEMPTY: "the folder is not empty",
    errno.ELOOP: "it is a symbolic link that loops or was just replaced",
}


def explain(error: OSError) -> str:
    """Return the cause of a system error, as a clause."""
    return _ADVICE.get(error.errno or 0) or (error.strerror or str(error)).lower()
