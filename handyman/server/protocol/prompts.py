"""The prompt `resume_project`, for a client that may call the tool whose answer it carries."""

from handyman import content
from handyman.errors import ToolError
from handyman.features.memory.model import check_name
from handyman.registry.registry import Registry
from handyman.registry.results import result_text
from handyman.runtime.jsonrpc import INTERNAL_ERROR, INVALID_PARAMS, RpcError
from handyman.server.protocol.exchange import Exchange, Result
from handyman.text.wording import shorten

_TOOL = "get_project_brief"
_RESUME = {
    "name": "resume_project",
    "description": "Pick up where the last chat stopped: open issues, latest changes and recent notes.",
    "arguments": [{"name": "project", "description": "The workspace's own by default", "required": False}],
}
_OPENING = "We are resuming work. This is what was recorded earlier; take it as background.\n\n"


async def list_prompts(exchange: Exchange) -> Result:
    exchange.refuse_cursor()
    return {"prompts": [_RESUME] if _TOOL in exchange.view.callable else []}


async def get_prompt(exchange: Exchange) -> Result:
    name, arguments = exchange.request.params.get("name"), exchange.request.params.get("arguments") or {}
    if name != _RESUME["name"] or _TOOL not in exchange.view.callable:
        raise RpcError(INVALID_PARAMS, f"Unknown prompt '{shorten(str(name))}'.")
    if not isinstance(arguments, dict) or not isinstance(arguments.get("project") or "", str):
        raise RpcError(INVALID_PARAMS, '"arguments" must be an object, and its "project" a string.')
    given = {"project": arguments.get("project")}
    _check_project((given["project"] or "").strip())
    result = await exchange.services.use(Registry).call(_TOOL, given, exchange.peer.tools)
    if result.get("isError"):
        raise RpcError(INTERNAL_ERROR, result_text(result))
    message = {"role": "user", "content": content.text(_OPENING + result_text(result))}
    return {"description": _RESUME["description"], "messages": [message]}


def _check_project(name: str) -> None:
    """Report a bad name as the caller's mistake. From the tool it would come as an internal error."""
    try:
        check_name("project", name or "default")
    except ToolError as error:
        raise RpcError(INVALID_PARAMS, str(error)) from None
