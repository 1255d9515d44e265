"""What the bridge's users hand in and get back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class MCPToolDef:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON schema of type object."""
    handler: Callable[..., Any]
    """Called with the arguments by keyword. It returns text, or a value that is sent as JSON."""
    read_only: bool = False
    """Only such a tool is offered under MCP_READ_ONLY."""


@dataclass(frozen=True)
class CallRecord:
    name: str
    arguments: dict[str, Any]
    result: str
    """What the model was told."""
    ok: bool


@dataclass
class BridgeResult:
    content: str = ""
    tool_calls_made: list[CallRecord] = field(default_factory=list)
    """Every call that the model asked for, refused ones too."""
    rounds: int = 0
    """How many replies the model gave."""
    latency_ms: float = 0
    error: str | None = None


class Observer:
    """Watches a run. This one shows nothing and allows everything."""

    def waiting(self) -> None:
        """The model is about to be asked."""

    def text(self, piece: str) -> None:
        """Words for the user, as they arrive."""

    def calling(self, name: str, arguments: Mapping[str, Any]) -> None:
        """A call is about to be checked and run."""

    async def objection(self, name: str, arguments: Mapping[str, Any]) -> str | None:
        """Why this destructive call must not run, worded for the model. The arguments are the repaired."""
        return None

    def called(self, record: CallRecord) -> None:
        """A call has ended."""
