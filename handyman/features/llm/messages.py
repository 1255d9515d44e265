"""What is said to a model and what it answers, in no API's own terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from handyman.errors import HandymanError


class ModelError(HandymanError):
    """The model gave no reply. The message has the remedy."""


class ContextOverflowError(ModelError):
    """The request is longer than the model's context."""


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Any
    """As the model wrote them: an object, or text that should hold one. In a request, always an object."""
    id: str = ""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None
    """The call whose result a `tool` message holds."""


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    model: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    schema: Mapping[str, Any] | None = None
    """A JSON schema for the reply's text. Servers keep to its shape, but not to its bounds."""
    context_tokens: int | None = None
    """For a server that sizes the context for each request."""
    temperature: float | None = None
    max_tokens: int | None = None
    """The longest reply, with its thinking."""


@dataclass(frozen=True)
class Reply:
    text: str
    """Without the model's thinking."""
    calls: tuple[ToolCall, ...] = ()
    cut_off: bool = False
    """The model reached a limit on length."""


@dataclass
class Draft:
    """A reply while it arrives."""

    calls: dict[int, ToolCall] = field(default_factory=dict)
    finished: bool = False
    cut_off: bool = False


class Api(Protocol):
    """One wire format. A module with these names is one."""

    START_ADVICE: str
    """How to bring its server up."""
    WRONG_SERVER: str
    """What to check when something else answers."""

    def address(self, base_url: str) -> str: ...

    def headers(self, key: str | None) -> dict[str, str]: ...

    def body(self, request: Request) -> dict[str, Any]: ...

    def read(self, event: dict[str, Any], draft: Draft) -> str:
        """Takes one streamed event, or a whole answer, into `draft`, and gives the text in it."""

    def refusal(self, status: int, body: str, model: str, server: str) -> ModelError: ...
