"""The tool that converts a Markdown file to a PDF."""

from pathlib import PurePath

from handyman.errors import ToolError
from handyman.runtime.threads import in_thread
from handyman.runtime.workers.pool import Workers
from handyman.services import Context
from handyman.text.wording import count, size
from handyman.workspace.editor import Editor
from handyman.workspace.paths import Workspace, join

_SECONDS = 180
_NOTES = 10


async def md_to_pdf(ctx: Context, source_path: str, output_path: str = "", css_path: str = "") -> str:
    source, output, stylesheet = await in_thread(_paths, ctx, source_path, output_path, css_path)
    data, pages, skipped = await ctx.use(Workers).run(
        "handyman.features.pdf.render:render",
        ctx.settings,
        source,
        stylesheet,
        seconds=_SECONDS,
        what="Making the PDF",
    )
    replaced, receipt = await in_thread(_save, ctx, output, data)
    verb = "Replaced" if replaced else "Created"
    lines = [f"{verb} {output}: {count(pages, 'page')}, {size(len(data))} ({receipt})."]
    if skipped:
        lines += ["Skipped:", *(f"- {note}" for note in skipped[:_NOTES])]
    if len(skipped) > _NOTES:
        lines.append(f"- and {len(skipped) - _NOTES} more")
    return "\n".join(lines)


def _paths(ctx: Context, source_path: str, output_path: str, css_path: str) -> tuple[str, str, str | None]:
    workspace = ctx.use(Workspace)
    source = workspace.resolve(source_path)
    wanted = workspace.resolve(output_path or str(PurePath(source).parent))
    if not output_path or output_path.endswith("/") or workspace.is_folder(wanted):
        wanted = join(wanted, PurePath(source).stem + ".pdf")
    elif not PurePath(wanted).suffix:
        wanted += ".pdf"
    output = ctx.use(Editor).target(wanted)
    # A slip of the model must not put a PDF in the place of the source, or of any other file.
    if not output.lower().endswith(".pdf") or output == source:
        raise ToolError(f"{output} was not written: output_path must end in .pdf, and not be the source.")
    return source, output, workspace.resolve(css_path) if css_path else None


def _save(ctx: Context, output: str, data: bytes) -> tuple[bool, str]:
    with ctx.use(Editor).editing(ctx.tool, output) as plan:
        replaced = plan.exists(output)
        plan.write(output, data)
    return replaced, plan.receipt
