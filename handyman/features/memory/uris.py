"""Notes and issues as MCP resources, at `handyman://notes/<project>/<key>` with names percent-encoded."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote

from handyman.errors import ToolError
from handyman.features.memory import formatting
from handyman.features.memory.notes import Notes
from handyman.features.memory.projects import ALL, Projects
from handyman.features.memory.store import Store
from handyman.features.memory.tracker import Issues
from handyman.runtime.database import StoreError
from handyman.services import Services

_SCHEME = "handyman://"
_GIST = {"notes": "substr(content, 1, 400)", "issues": "'[' || status || '] ' || substr(title, 1, 400)"}


@dataclass(frozen=True)
class Resource:
    uri: str
    name: str
    description: str


def listed(services: Services, kinds: Sequence[str], offset: int, limit: int) -> list[Resource]:
    """Return a page of resources, newest first, with those of the workspace's own project ahead."""
    each = """SELECT '{0}' AS kind, name, key, {1}, updated_at, e.id
        FROM {0} e JOIN projects p ON p.id = project_id"""
    entries = " UNION ALL ".join(each.format(kind, _GIST[kind]) for kind in kinds)
    query = f"SELECT * FROM ({entries}) ORDER BY name != ?, updated_at DESC, kind, id DESC LIMIT ? OFFSET ?"
    with services.use(Store).read() as db:
        found = db.execute(query, (services.use(Projects).scope(db, "").name, limit, offset)).fetchall()
    return [
        Resource(
            f"{_SCHEME}{kind}/{quote(project, safe='')}/{quote(key, safe='')}",
            f"{project}/{key}",
            formatting.one_line(gist, 100),
        )
        for kind, project, key, gist, *_ in found
    ]


def read(services: Services, kinds: Sequence[str], uri: str) -> str | None:
    """Return a resource's text, or None if nothing has that URI."""
    kind, _, rest = uri.removeprefix(_SCHEME).partition("/")
    project, _, key = map(unquote, rest.partition("/"))
    if not uri.startswith(_SCHEME) or kind not in kinds or project == ALL:
        return None
    try:
        if kind == "notes":
            return services.use(Notes).get(key, project)[0].content
        found = services.use(Issues).get(key, project)
    except StoreError:
        raise
    except ToolError:
        return None
    return formatting.issue_text(found.issue, found.changes)
