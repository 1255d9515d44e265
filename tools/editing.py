"""Writing, editing and removing files. Each change can be undone."""

from handyman.services import Context
from handyman.text import edits
from handyman.text.diff import short_diff
from handyman.text.encoding import Encoding, detect, is_binary
from handyman.text.lines import line_count
from handyman.text.wording import count
from handyman.workspace.editor import Document, Editor
from handyman.workspace.paths import Workspace


def write_file(ctx: Context, path: str, content: str) -> str:
    editor = ctx.use(Editor)
    path = editor.target(path)
    with editor.editing(ctx.tool, path) as plan:
        replaced = plan.read_bytes(path) if plan.exists(path) else None
        plan.write(path, content.encode())
    answer = f"{'Created' if replaced is None else 'Wrote'} {path}: {count(line_count(content), 'line')}"
    return f"{answer} ({plan.receipt}).{_lost_format(replaced or b'', content)}"


def _lost_format(replaced: bytes, content: str) -> str:
    """The content is written exactly as given, and the model cannot see what that changes."""
    if is_binary(replaced):
        return " It was a binary file."
    encoding = detect(replaced)
    had_crlf = "\r\n".encode(encoding.codec) in replaced
    was = [str(encoding)] * (not content.encode().startswith(encoding.bom) or encoding.codec != "utf-8")
    was += ["CRLF"] * (had_crlf and "\r\n" not in content)
    return (
        f" It no longer has its format ({', '.join(was)}), which replace_in_file would keep." if was else ""
    )


def append_to_file(ctx: Context, path: str, content: str) -> str:
    editor = ctx.use(Editor)
    path = editor.target(path)
    with editor.editing(ctx.tool, path) as plan:
        document = plan.read(path) if plan.exists(path) else Document(path, "", Encoding())
        plan.update(document, edits.append(document.text, content))
    return f"Appended {count(line_count(content), 'line')} to {path} ({plan.receipt})."


def replace_in_file(ctx: Context, path: str, old_text: str, new_text: str, replace_all: bool = False) -> str:
    editor = ctx.use(Editor)
    path = editor.target(path)
    with editor.editing(ctx.tool, path) as plan:
        document = plan.read(path)
        replaced = edits.replace(document.text, old_text, new_text, every=replace_all)
        plan.update(document, replaced.text)
    how = "" if replaced.exact else ", ignoring differences in whitespace"
    summary = f"Replaced {count(replaced.count, 'match', 'matches')} in {path}{how} ({plan.receipt})."
    return f"{summary}\n{short_diff(document.text, replaced.text)}".rstrip("\n")


def insert_after_marker(ctx: Context, path: str, marker: str, content: str) -> str:
    editor = ctx.use(Editor)
    path = editor.target(path)
    with editor.editing(ctx.tool, path) as plan:
        document = plan.read(path)
        text, line = edits.insert_after(document.text, marker, content)
        plan.update(document, text)
    return f"Inserted {count(line_count(content) or 1, 'line')} after line {line} of {path} ({plan.receipt})."


def delete_file(ctx: Context, path: str) -> str:
    path = ctx.use(Workspace).resolve(path, writing=True, follow=False)
    with ctx.use(Editor).editing(ctx.tool, path) as plan:
        plan.remove_file(path)
    return f"Deleted {path} ({plan.receipt}). undo_edit restores it."


def remove_directory(ctx: Context, path: str, recursive: bool = False) -> str:
    path = ctx.use(Workspace).resolve(path, writing=True, follow=False)
    with ctx.use(Editor).editing(ctx.tool, path) as plan:
        plan.remove_folder(path, recursive=recursive)
    inside = f" and {count(len(plan.changes) - 1, 'entry', 'entries')} in it" if len(plan.changes) > 1 else ""
    return f"Removed {path}{inside} ({plan.receipt}). undo_edit restores it."
