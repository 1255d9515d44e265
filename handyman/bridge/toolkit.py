"""The tools that one bridge offers, under the names that the model sees."""

import inspect
import json
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from handyman.bridge.public_types import MCPToolDef
from handyman.bridge.shell_exec import shell_tool
from handyman.content import Failure
from handyman.errors import ConfigError, HandymanError, ToolError
from handyman.features.llm.literals import as_arguments
from handyman.registry.arguments import prepare
from handyman.registry.catalogue import USE_TOOL
from handyman.registry.manifest import CHILDREN, Tool, parse_tool
from handyman.registry.registry import Registry, builtin_folder
from handyman.registry.results import Result, build_result
from handyman.runtime.call_log.recorder import CallLog
from handyman.runtime.threads import in_thread
from handyman.services import Services
from handyman.text.wording import did_you_mean, shorten
from handyman.workspace.hearing import knowing_the_request

log = logging.getLogger(__name__)

_GITEA = "gitea"
_NAMES_SHOWN = 20


@dataclass(frozen=True)
class Choice:
    """The user's choice of tools. Except under `lean`, child servers and toolboxes add theirs to it."""

    selection: str = ""
    gitea: bool = True
    shell: bool = False
    extra: Sequence[MCPToolDef] = ()


@dataclass(frozen=True)
class Offer:
    tool: Tool
    run: Callable[[Mapping[str, Any]], Awaitable[Result]]
    builtin: bool

    def repaired(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the arguments that the tool would run with. Raise ToolError if it would refuse them."""
        if self.tool.toolset == CHILDREN:
            return _repaired_for_child(self.tool, given)
        return prepare(self.tool, given)[0]


class Toolkit:
    """The tools for one prompt. It is a snapshot, since a child server's tools can change at any time."""

    def __init__(self, services: Services, choice: Choice) -> None:
        """Raise HandymanError for a choice that cannot be met."""
        self._registry = services.use(Registry)
        self._log = services.use(CallLog)
        self._catalogue = self._registry.catalogue
        self._max_chars = self._catalogue.view("").max_chars
        self._home = str(builtin_folder())
        self._aliases: dict[str, str] = {}

        offers = self._from_registry(choice)
        self._behind = self._behind_use_tool(choice) if USE_TOOL in offers else {}
        # shell_exec can do what run_command can, so the settings that withhold one withhold both.
        if choice.shell and "run_command" in self._catalogue.permitted:
            offers["shell_exec"] = self._own(shell_tool(services, self._max_chars), builtin=True)
        extra: dict[str, Offer] = {}
        for definition in choice.extra:
            offer = self._own(definition, builtin=False)
            if extra.setdefault(definition.name, offer) is not offer:
                raise ConfigError(f"extra_tools: two tools are named '{definition.name}'.")
        extra = {name: o for name, o in extra.items() if o.tool.read_only or not services.settings.read_only}
        self.offers = self._unprefixed(extra | {name: o for name, o in offers.items() if name not in extra})

    @classmethod
    async def gather(cls, services: Services, choice: Choice) -> "Toolkit":
        await services.use(Registry).ready(patient=True)
        return cls(services, choice)

    def find(self, name: str) -> Offer | None:
        # Some models put "functions." before a tool's name, and gpt-oss's tokens may follow it.
        plain = name.partition("<|")[0].strip().removeprefix("functions.")
        known = self._behind | self.offers
        return known.get(name) or known.get(self._aliases.get(plain, plain))

    def unwrapped(self, name: str, written: Any) -> tuple[str, dict[str, Any] | None]:
        """Return a call's tool and arguments. use_tool is unwrapped, so that rules apply to its target."""
        given = as_arguments(written)
        while (
            given is not None and (offer := self.find(name)) and offer.builtin and offer.tool.name == USE_TOOL
        ):
            try:
                outer = offer.repaired(given)
            except ToolError:
                break
            name, given = outer["name"], outer.get("arguments", {})
        return name, given

    def as_offered(self, name: str, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """Return a call as the model's history should show it, wrapped in use_tool if its tool is unlisted.

        The model imitates its history, and a model server may drop calls to tools that are not listed.
        """
        indirect = self._behind and name not in self.offers
        return (USE_TOOL, {"name": name, "arguments": arguments}) if indirect else (name, arguments)

    def why_not(self, name: str) -> str:
        catalogue = self._catalogue
        if name in catalogue.tools and name not in catalogue.permitted:
            return catalogue.why_not(name, catalogue.view(""))
        names = list(self.offers)
        listed = ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")
        guess = did_you_mean(name, [*names, *self._behind])
        return f"Unknown tool '{shorten(name)}'.{guess} Tools: {listed or 'none'}."

    def _from_registry(self, choice: Choice) -> dict[str, Offer]:
        catalogue = self._catalogue
        chosen = catalogue.view(choice.selection).callable if choice.selection else {}
        offers = {}
        # Earlier tools are kept when the context cannot hold them all, so the core ones come before others.
        # A profile with its own wording has its own order.
        listed = {t.name: t for t in catalogue.view(choice.selection).listed} if choice.selection else {}
        worded = [name for name in catalogue.wording(choice.selection) if name in listed]
        core = [name for name in catalogue.permitted if name in catalogue.profiles["core"].members]
        for name in dict.fromkeys([*worded, *core, *catalogue.permitted, *listed]):
            tool = listed.get(name) or catalogue.permitted[name]
            offer = self._offer(tool, choice.selection if name in chosen else "")
            added = not offer.builtin and USE_TOOL not in chosen
            if name in chosen or added or (choice.gitea and tool.toolset == _GITEA):
                offers[name] = offer
        return offers

    def _behind_use_tool(self, choice: Choice) -> dict[str, Offer]:
        selection = f"{choice.selection},all"
        tools = self._catalogue.view(selection).callable
        return {name: self._offer(tool, selection) for name, tool in tools.items()}

    def _offer(self, tool: Tool, selection: str) -> Offer:
        builtin = self._catalogue.source_of[tool.name].name == self._home
        return Offer(tool, partial(self._call, tool, selection), builtin)

    async def _call(self, tool: Tool, selection: str, given: Mapping[str, Any]) -> Result:
        # The registry repairs the arguments of every tool but a child server's.
        arguments = _repaired_for_child(tool, given) if tool.toolset == CHILDREN else given
        with knowing_the_request():
            return await self._registry.call(tool.name, arguments, selection)

    def _unprefixed(self, offers: dict[str, Offer]) -> dict[str, Offer]:
        """Drop the Gitea tools' prefix. If one name would clash, all keep it, to keep two trackers apart."""
        short = {
            name: name.removeprefix(f"{_GITEA}_")
            for name, offer in offers.items()
            if offer.builtin and offer.tool.toolset == _GITEA
        }
        if offers.keys() & short.values():
            return offers
        self._aliases = short
        return {
            short.get(name, name): replace(offer, tool=replace(offer.tool, name=short.get(name, name)))
            for name, offer in offers.items()
        }

    def _own(self, definition: MCPToolDef, *, builtin: bool) -> Offer:
        tool = _described(definition)

        async def run(given: Mapping[str, Any]) -> Result:
            work = _call_own(tool, definition.handler, self._max_chars, given)
            return await self._log.record(tool.name, given, work)

        return Offer(tool, run, builtin)


def _repaired_for_child(tool: Tool, given: Mapping[str, Any]) -> dict[str, Any]:
    """Repair a child server's arguments if possible. Our schema is simplified, so only the child refuses."""
    try:
        repaired = prepare(tool, given)[0]
    except ToolError:
        return dict(given)
    # Repair drops blank arguments, but to a child's tool a blank and a missing one may differ.
    blanks = {
        name: value for name, value in given.items() if name in tool.properties and name not in repaired
    }
    return repaired if tool.read_only else repaired | blanks


def _described(definition: MCPToolDef) -> Tool:
    """Check a user's tool as a manifest entry is checked. Raise ConfigError if it is not valid."""
    entry = {
        "name": definition.name,
        "description": definition.description,
        "inputSchema": definition.parameters or {},
        "annotations": {"readOnlyHint": definition.read_only},
    }
    try:
        tool = parse_tool(json.loads(json.dumps(entry)), "own")
        if definition.parameters and not {"type", "properties"} & definition.parameters.keys():
            raise ValueError(f"tool '{tool.name}': put its parameters in {{\"properties\": {{...}}}}")
        if not callable(definition.handler):
            raise ValueError(f"tool '{tool.name}': its handler must be a function")
    except (ValueError, TypeError) as error:
        raise ConfigError(f"extra_tools: {str(error).replace('inputSchema', 'parameters')}.") from None
    return tool


async def _call_own(
    tool: Tool, handler: Callable[..., Any], max_chars: int, arguments: Mapping[str, Any]
) -> Result:
    ready, notes = prepare(tool, arguments)
    try:
        is_async = inspect.iscoroutinefunction(handler)
        value = handler(**ready) if is_async else await in_thread(handler, **ready)
        if inspect.isawaitable(value):
            value = await value
    except HandymanError as error:
        value = Failure(str(error))
    except Exception as error:
        log.debug("%s raised", tool.name, exc_info=True)
        value = Failure(f"{tool.name} failed: {type(error).__name__}: {error}")
    try:
        return build_result(value, max_chars, notes)
    except (TypeError, ValueError):
        # The tool has done its work, so a value that JSON cannot hold must not be reported as a failure.
        return build_result(str(value), max_chars, notes)
