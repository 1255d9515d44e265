"""Lays a Markdown file out as a PDF. It runs in a worker."""

import logging
import os
import re
from importlib.resources import files
from logging.handlers import BufferingHandler
from pathlib import PurePath
from typing import Any

from handyman.errors import ToolError
from handyman.features.pdf.fitting import fit_to_page
from handyman.features.pdf.to_html import code_styles, to_html
from handyman.services import Services
from handyman.settings.schema import Settings
from handyman.text.encoding import printable
from handyman.workspace.paths import Workspace

SOURCE_BYTES = 2 * 1024 * 1024


def render(settings: Settings, source: str, stylesheet: str | None) -> tuple[bytes, int, list[str]]:
    """Return the PDF, its number of pages, and notes on what was skipped. The paths must be canonical."""
    weasyprint = _load_weasyprint()
    # This module imports WeasyPrint too, so it must not be imported before the line above has run.
    from handyman.features.pdf.assets import FILE_BYTES, Loader

    workspace = Workspace(Services(settings))
    markdown = printable(workspace.read_text(source, SOURCE_BYTES))
    if not markdown.strip():
        raise ToolError(f"{source} is empty, so no PDF was made.")
    if stylesheet:
        # A missing image is skipped, but the call named this style sheet, so a missing one refuses it.
        workspace.read_text(stylesheet, FILE_BYTES)
    loader = Loader(workspace, stylesheet)
    markup = to_html(markdown, PurePath(source).stem, stylesheet and loader.url(stylesheet))
    page = weasyprint.HTML(string=markup, base_url=loader.url(source), url_fetcher=loader)
    _unlink_local_files(page.etree_element)
    fit_to_page(page.etree_element)
    # WeasyPrint treats `stylesheets` as user style sheets, so the document's own rules win over ours.
    ours = files(__package__).joinpath("print.css").read_text("utf-8") + code_styles()
    log = BufferingHandler(capacity=1_000_000)
    logging.getLogger("weasyprint").addHandler(log)
    try:
        document = page.render(
            stylesheets=[weasyprint.CSS(string=ours, url_fetcher=loader)], presentational_hints=True
        )
        data = document.write_pdf()
    finally:
        logging.getLogger("weasyprint").removeHandler(log)
    return data, len(document.pages), loader.notes(log.buffer)


def _load_weasyprint() -> Any:
    # A worker is no sandbox, so it must find no program. cffi would run gcc and ld in search of each library
    # that is absent, and Pillow would hand a PostScript image to Ghostscript.
    os.environ["PATH"] = os.devnull
    try:
        import weasyprint  # type: ignore[import-untyped]
    except OSError:
        raise ToolError(
            "Making a PDF needs the Pango library, which is not installed. Ask the user to run "
            "`sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0` (Debian, Ubuntu) "
            "or `sudo dnf install pango` (Fedora)."
        ) from None
    return weasyprint


def _unlink_local_files(root: Any) -> None:
    """Turn links to local files into text. They would be dead for a reader, and show the author's paths."""
    for link in root.iter("a"):
        target = link.get("href", "")
        if not re.match(r"#.|https?:|mailto:|tel:|ftp:", target, re.I) and link.get("rel") != "attachment":
            link.attrib.pop("href", None)
