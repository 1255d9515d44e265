"""Loads a document's images, style sheets, fonts and attachments.

Invariant: WeasyPrint gets bytes that were read through the workspace, or that a `data:` URL holds, and
never opens a path or a connection itself.
"""

import mimetypes
import os
from typing import Any
from urllib.parse import unquote, urlsplit

from weasyprint.urls import URLFetcher, URLFetcherResponse  # type: ignore[import-untyped]

from handyman.errors import ToolError
from handyman.text.encoding import decode, is_binary, printable
from handyman.text.wording import shorten, size
from handyman.workspace.paths import Workspace

FILE_BYTES = 32 * 1024 * 1024


def read_bytes(workspace: Workspace, path: str, limit: int = FILE_BYTES) -> bytes:
    with workspace.open(path) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise ToolError(f"{path} is over the limit of {size(limit)}.")
        return file.read(limit)


def read_text(workspace: Workspace, path: str, limit: int = FILE_BYTES) -> str:
    data = read_bytes(workspace, path, limit)
    if is_binary(data) or data.startswith(b"%PDF-"):
        raise ToolError(f"{path} is a binary file, not text.")
    return printable(decode(data)[0])


class _Response(URLFetcherResponse):  # type: ignore[misc]
    # Given a path, WeasyPrint would read an image again later, when it may have become a link.
    path = None


class Loader(URLFetcher):  # type: ignore[misc]
    def __init__(self, workspace: Workspace, stylesheet: str | None) -> None:
        super().__init__(allowed_protocols={"data"})
        self._workspace = workspace
        self._stylesheet = stylesheet
        self.skipped: dict[str, str] = {}
        """This maps each URL that was not loaded to the reason."""

    def url(self, path: str) -> str:
        return (self._workspace.root / path).as_uri()

    def name(self, url: str) -> str:
        """Return a URL as the user would name it, which for a workspace file is its relative path."""
        if not url.startswith("file:///"):
            return shorten(url, 100)
        absolute = unquote(urlsplit(url).path)
        return shorten(self._workspace.relative(absolute) or absolute, 100)

    def fetch(self, url: str, headers: Any = None) -> Any:
        if url[:5].lower() == "data:":
            return super().fetch(url, headers)
        try:
            path = self._path(url)
            kind = "text/css" if path == self._stylesheet else mimetypes.guess_type(path)[0]
            read = read_text if kind == "text/css" else read_bytes
            return _Response(
                url, read(self._workspace, path), {"Content-Type": kind or "application/octet-stream"}
            )
        except ToolError as error:
            self.skipped[url] = str(error)
            raise

    def _path(self, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme != "file" or parts.netloc:
            raise ToolError(f"{self.name(url)} is not in the workspace, and nothing is downloaded.")
        absolute = unquote(parts.path, errors="surrogateescape").replace("\\", "/")
        if self._workspace.relative(os.path.normpath(absolute)) is None:
            # In a repository's Markdown, /docs/a.png starts at the repository's root.
            rooted = self._workspace.resolve(os.path.normpath(absolute).lstrip("/"))
            if self._workspace.status(rooted):
                return rooted
        return self._workspace.resolve(absolute)
