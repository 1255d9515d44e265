"""Tools that write, edit and remove files. Each change can be undone."""

from pathlib import PurePath

from handyman.advice import advice
from handyman.errors import MissingPathError, ToolError
from handyman.features import doubts
from handyman.features.debugging.leads import to_check
from handyman.features.guards.named_value import meant_edit
from handyman.features.guards.review import review, review_whole
from handyman.features.orders import lead_on, to_replace_in_all
from handyman.features.replace_everywhere import replace_everywhere
from handyman.services import Context
from handyman.text.lines import line_count
from handyman.text.path_names import tidied
from handyman.text.wording import count, joined
from handyman.workspace import actions, missed_edit
from handyman.workspace.editor import Editor
from handyman.workspace.edits import operations
from handyman.workspace.edits.diff import short_diff
from handyman.workspace.edits.removal import remove_line, with_its_line_break
from handyman.workspace.missed_name import real_names
from handyman.workspace.paths import Workspace
from handyman.workspace.shown import Shown


def write_file(ctx: Context, path: str, content: str) -> str:
    return actions.write(ctx, path, content, review=review_whole)


def append_to_file(ctx: Context, path: str, content: str, encoding: str = "") -> str:
    editor = ctx.use(Editor)
    path = editor.target(path)
    with editor.editing(ctx.tool, path) as plan:
        exists = plan.exists(path)
        # A small model guesses names, and would leave the user's real list as it was.
        if ctx.strict and not exists:
            raise MissingPathError(f"{path} was not found.", path)
        document = plan.read_or_new(path, encoding)
        doubts.before_appending(ctx, path, document.text, content)
        joins = document.text[-1:] not in "\r\n" and content[:1] not in "\r\n"
        text = operations.append(document.text, f"\n{content}" if joins and ctx.strict else content)
        remark = review(ctx, path, document.text if exists else None, text)
        if joins and not ctx.strict:
            joined = document.text[-60:].splitlines()[-1] + content[:60].splitlines()[0]
            remark += f" The last line had no line break, so it is now: {joined}"
        plan.update(document, text)
    appended = count(line_count(content), "line")
    return f"Appended {appended} to {path} ({plan.receipt}).{document.encoding_note}{remark}"


def replace_in_file(
    ctx: Context, path: str, old_text: str, new_text: str, replace_all: bool = False, encoding: str = ""
) -> str:
    editor, workspace = ctx.use(Editor), ctx.use(Workspace)
    if old_text.strip() and workspace.is_folder(folder := workspace.resolve(path)):
        if not replace_all:
            raise missed_edit.names_a_folder(ctx, path, old_text)
        return replace_everywhere(ctx, folder, old_text, new_text, encoding)
    path = editor.target(path)
    with editor.editing(ctx.tool, path) as plan:
        document = plan.read(path, encoding)
        is_same = old_text == new_text
        # A small model writes single quotes, since it cannot escape double ones in JSON.
        if ctx.strict and old_text not in document.text and old_text.replace("'", '"') in document.text:
            old_text = old_text.replace("'", '"')
        if ctx.strict and not new_text:
            old_text = with_its_line_break(document.text, old_text)
        if ctx.strict and (meant := meant_edit(path, document.text, old_text, new_text)):
            raise missed_edit.spelt_out(ctx, "Nothing was changed: old_text lacks the value.", *meant)
        try:
            if ctx.strict and (is_same or old_text == new_text):
                raise operations.MissError("old_text and new_text are the same, so nothing was changed.")
            replaced = operations.replace(
                document.text, old_text, new_text, every=replace_all, words_first=ctx.strict
            )
        except operations.MissError as miss:
            refusal = missed_edit.of_replacement(ctx, document, old_text, new_text, miss, every=replace_all)
            raise doubts.after_miss(ctx, path, refusal, is_same=is_same) from None
        except operations.AmbiguousError as error:
            refusal = missed_edit.ambiguity(document, old_text, error)
            raise doubts.after_miss(ctx, path, refusal) from None
        doubts.before_replacing(ctx, path, document.text, old_text, new_text, every=replace_all)
        remark = review(ctx, path, document.text, replaced.text)
        # The diff comes first, so that a lack of memory cannot make a finished edit look refused.
        diff = short_diff(document.text, replaced.text)
        plan.update(document, replaced.text)
    if replaced.text == document.text:
        return f"{path} is unchanged: new_text is the same as the text that it replaces."
    summary = f"Replaced {count(replaced.count, 'match', 'matches')} in {path} ({plan.receipt})."
    if ctx.strict and replace_all and (others := missed_edit.files_with(ctx, old_text, but=path)):
        summary += f" Other files still have old_text: {joined(others)}."
        lead_on(ctx, to_replace_in_all(ctx, old_text))
    else:
        lead_on(ctx, to_check(ctx, path))
    return f"{' '.join([summary, *replaced.notes])}{document.encoding_note}{remark}\n{diff}".rstrip("\n")


def insert_after_marker(ctx: Context, path: str, marker: str, content: str, encoding: str = "") -> str:
    editor = ctx.use(Editor)
    path = editor.target(path)
    with editor.editing(ctx.tool, path) as plan:
        document = plan.read(path, encoding)
        text, line = operations.insert_after(document.text, marker, content)
        remark = review(ctx, path, document.text, text)
        plan.update(document, text)
    inserted = count(line_count(content) or 1, "line")
    return (
        f"Inserted {inserted} after line {line} of {path} ({plan.receipt}).{document.encoding_note}{remark}"
    )


def delete_line(ctx: Context, path: str, text: str, encoding: str = "") -> str:
    editor = ctx.use(Editor)
    path = editor.target(path)
    with editor.editing(ctx.tool, path) as plan:
        document = plan.read(path, encoding)
        try:
            rest, line = remove_line(document.text, text)
        except operations.MissError as miss:
            if text in (path, PurePath(path).name) and (way := advice("To delete it, call delete_file.")):
                raise ToolError(
                    f"Nothing was changed: text is the file's name, not a line of it.{way}"
                ) from None
            raise doubts.after_miss(
                ctx, path, missed_edit.refusal(ctx, document, "text", text, miss)
            ) from None
        # A small model repeats a call that worked, and "milk" would then take "oat milk".
        known = ctx.use(Shown).of(path)
        if ctx.strict and known.removed == (hash(text), hash(document.text)):
            raise ToolError(f"That line of {path} is removed already, so nothing more was changed.")
        # To remove a list's only line is no mistake.
        remark = review(ctx, path, document.text, rest) if rest.strip() else ""
        plan.update(document, rest)
    known.removed = hash(text), hash(rest)
    return f"Removed this line from {path} ({plan.receipt}).{document.encoding_note}{remark}\n{line}"


def delete_file(ctx: Context, path: str) -> str:
    return actions.delete(ctx, path) + advice("undo_edit restores it.")


def move_file(ctx: Context, src: str, dst: str, overwrite: bool = False) -> str:
    workspace = ctx.use(Workspace)
    if workspace.is_folder(folder := workspace.resolve(dst)):
        dst = f"{folder}/"
    elif ctx.strict and PurePath(src).suffix and not ("." in dst or dst.endswith("/")):
        # A small model describes a folder in words, and the file would get those as its name.
        near = filter(workspace.is_folder, real_names(ctx.services, dst, folders=True).near)
        raise ToolError(
            f"Nothing was moved: there is no folder {dst}, and a name with no extension needs ./ before it. "
            f'Call {ctx.tool} again with dst="{next(near, dst)}/".'
        )
    elif ctx.strict and "/" not in (name := tidied(dst)) and name != PurePath(tidied(src)).name:
        # A small model is told that dst is the new name.
        dst = str(PurePath(tidied(src)).parent / name)
    return actions.move(ctx, src, dst, overwrite=overwrite)


def remove_directory(ctx: Context, path: str, recursive: bool = False) -> str:
    path = ctx.use(Workspace).resolve(path, writing=True, follow=False)
    with ctx.use(Editor).editing(ctx.tool, path) as plan:
        plan.remove_folder(path, recursive=recursive)
    inside = f" and {count(len(plan.changes) - 1, 'entry', 'entries')} in it" if len(plan.changes) > 1 else ""
    return f"Removed {path}{inside} ({plan.receipt})." + advice("undo_edit restores it.")
