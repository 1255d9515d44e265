"""Tools that write, edit and remove files. Each change can be undone."""

from handyman.services import Context
from handyman.text.lines import line_count
from handyman.text.wording import count
from handyman.workspace import actions
from handyman.workspace.editor import Editor
from handyman.workspace.edits import operations
from handyman.workspace.edits.diff import short_diff
from handyman.workspace.paths import Workspace


def write_file(ctx: Context, path: str, content: str) -> str:
    return actions.write(ctx, path, content)


def append_to_file(ctx: Context, path: str, content: str, encoding: str = "") -> str:
    editor = ctx.use(Editor)
    path = editor.target(path)
    with editor.editing(ctx.tool, path) as plan:
        document = plan.read_or_new(path, encoding)
        plan.update(document, operations.append(document.text, content))
    return (
        f"Appended {count(line_count(content), 'line')} to {path} ({plan.receipt}).{document.encoding_note}"
    )


def replace_in_file(
    ctx: Context, path: str, old_text: str, new_text: str, replace_all: bool = False, encoding: str = ""
) -> str:
    editor = ctx.use(Editor)
    path = editor.target(path)
    with editor.editing(ctx.tool, path) as plan:
        document = plan.read(path, encoding)
        replaced = operations.replace(document.text, old_text, new_text, every=replace_all)
        # The diff comes first, so that a lack of memory cannot make a finished edit look refused.
        diff = short_diff(document.text, replaced.text)
        plan.update(document, replaced.text)
    if replaced.text == document.text:
        return f"{path} is unchanged: new_text is the same as the text that it replaces."
    summary = f"Replaced {count(replaced.count, 'match', 'matches')} in {path} ({plan.receipt})."
    return f"{' '.join([summary, *replaced.notes])}{document.encoding_note}\n{diff}".rstrip("\n")


def insert_after_marker(ctx: Context, path: str, marker: str, content: str, encoding: str = "") -> str:
    editor = ctx.use(Editor)
    path = editor.target(path)
    with editor.editing(ctx.tool, path) as plan:
        document = plan.read(path, encoding)
        text, line = operations.insert_after(document.text, marker, content)
        plan.update(document, text)
    inserted = count(line_count(content) or 1, "line")
    return f"Inserted {inserted} after line {line} of {path} ({plan.receipt}).{document.encoding_note}"


def delete_file(ctx: Context, path: str) -> str:
    return actions.delete(ctx, path) + " undo_edit restores it."


def remove_directory(ctx: Context, path: str, recursive: bool = False) -> str:
    path = ctx.use(Workspace).resolve(path, writing=True, follow=False)
    with ctx.use(Editor).editing(ctx.tool, path) as plan:
        plan.remove_folder(path, recursive=recursive)
    inside = f" and {count(len(plan.changes) - 1, 'entry', 'entries')} in it" if len(plan.changes) > 1 else ""
    return f"Removed {path}{inside} ({plan.receipt}). undo_edit restores it."
