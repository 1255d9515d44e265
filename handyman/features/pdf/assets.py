"""Loads a document's images, style sheets, fonts and attachments, and tells what was left out.

Invariant: WeasyPrint gets bytes that were read through the workspace, or that a `data:` URL holds, and
never opens a path or a connection itself.
"""

import logging
import mimetypes
import os
import re
from typing import Any
from urllib.parse import unquote, urlsplit

from weasyprint.urls import URLFetcher, URLFetcherResponse  # type: ignore[import-untyped]

from handyman.errors import ToolError
from handyman.text.encoding import printable
from handyman.text.wording import shorten
from handyman.workspace.paths import Workspace

FILE_BYTES = 32 * 1024 * 1024


class _Response(URLFetcherResponse):  # type: ignore[misc]
    # Given a path, WeasyPrint would read an image again later, when it may have become a link.
    path = None


class Loader(URLFetcher):  # type: ignore[misc]
    def __init__(self, workspace: Workspace, stylesheet: str | None) -> None:
        super().__init__(allowed_protocols={"data"})
        self._workspace = workspace
        self._stylesheet = stylesheet
        self._skipped: dict[str, str] = {}
        """This maps each URL that was not loaded to the reason."""

    def url(self, path: str) -> str:
        return (self._workspace.root / path).as_uri()

    def _name(self, url: str) -> str:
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
            body: str | bytes
            if kind == "text/css":
                body = printable(self._workspace.read_text(path, FILE_BYTES))
            else:
                body = self._workspace.read_bytes(path, FILE_BYTES)
            return _Response(url, body, {"Content-Type": kind or "application/octet-stream"})
        except ToolError as error:
            self._skipped[url] = str(error)
            raise

    def notes(self, records: list[logging.LogRecord]) -> list[str]:
        """List what was left out. WeasyPrint's records are reworded, since they read as failures."""
        notes, letters = list(self._skipped.values()), []
        for record in records:
            message = str(record.msg)
            first = str(record.args[0]) if isinstance(record.args, tuple) and record.args else ""
            if message.startswith(("Failed to load image", "Failed to render SVG")):
                if first not in self._skipped:
                    notes.append(f"{self._name(first)} is not an image that can be drawn.")
            elif message.startswith(".notdef"):
                letters += re.findall(r'"(.+?)"', record.getMessage())[:1]
            elif message.startswith("Ignored `"):
                notes.append(f"The CSS property {shorten(first, 40)} is not supported as it is written.")
            elif message.startswith("No anchor"):
                notes.append(f"The link to #{shorten(first, 60)} matches no heading.")
        if letters:
            notes.insert(
                0,
                f"No installed font has {shorten(' '.join(dict.fromkeys(letters)), 40)}. "
                "The user can install fonts-noto-core, fonts-noto-cjk and fonts-noto-color-emoji.",
            )
        return list(dict.fromkeys(notes))

    def _path(self, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme != "file" or parts.netloc:
            raise ToolError(f"{self._name(url)} is not in the workspace, and nothing is downloaded.")
        absolute = unquote(parts.path, errors="surrogateescape").replace("\\", "/")
        if self._workspace.relative(os.path.normpath(absolute)) is None:
            # In a repository's Markdown, /docs/a.png starts at the repository's root.
            rooted = self._workspace.resolve(os.path.normpath(absolute).lstrip("/"))
            if self._workspace.status(rooted):
                return rooted
        return self._workspace.resolve(absolute)
