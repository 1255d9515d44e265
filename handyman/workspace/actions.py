"""Changes that more than one tool makes. Each function returns the answer for the model."""

import os

from handyman.errors import ToolError
from handyman.services import Context
from handyman.text.encoding import detect, is_binary
from handyman.text.lines import line_count
from handyman.text.wording import count
from handyman.workspace.editor import Editor
from handyman.workspace.paths import Workspace


def write(ctx: Context, given: str, content: str, *, create_dirs: bool = True) -> str:
    editor = ctx.use(Editor)
    path = editor.target(given)
    with editor.editing(ctx.tool, path) as plan:
        folder = os.path.dirname(path)
        if folder and not create_dirs and not plan.exists(folder):
            raise ToolError(f"The folder {folder} does not exist. With create_dirs=true it is made.")
        replaced = plan.read_bytes(path) if plan.exists(path) else None
        warning = _lost_format(replaced or b"", content)
        plan.write(path, content.encode())
    answer = f"{'Created' if replaced is None else 'Wrote'} {path}: {count(line_count(content), 'line')}"
    return f"{answer} ({plan.receipt}).{warning}"


def _lost_format(replaced: bytes, content: str) -> str:
    """Return a warning if `content` drops the old file's encoding or CRLF, which the model cannot see."""
    if is_binary(replaced):
        return " It was a binary file."
    encoding = detect(replaced)
    lost = []
    if encoding.codec != "utf-8" or (encoding.bom and not content.startswith("\ufeff")):
        lost.append(str(encoding))
    if "\r\n".encode(encoding.codec) in replaced and "\r\n" not in content:
        lost.append("CRLF")
    if not lost:
        return ""
    return f" It no longer has its format ({', '.join(lost)}), which editing a part would keep."


def delete(ctx: Context, given: str) -> str:
    path = ctx.use(Workspace).resolve(given, writing=True, follow=False)
    with ctx.use(Editor).editing(ctx.tool, path) as plan:
        plan.remove_file(path)
    return f"Deleted {path} ({plan.receipt})."
