"""The requests to a model and its replies, independent of any one API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from handyman.errors import HandymanError


class ModelError(HandymanError):
    """The model gave no reply. The message has the remedy."""


class RefusedError(ModelError):
    """The server has refused the request, for a reason that has no remedy of its own."""


class ContextOverflowError(ModelError):
    """The request is longer than the model's context."""


class LoadingError(ModelError):
    """The server is still loading the model."""


class UnreadableCallError(ModelError):
    """The server could not parse the call that the model wrote. The message is the server's reason."""


@dataclass(frozen=True)
class Image:
    mime_type: str
    base64: str


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Any
    """A reply has an object here, or text that should hold one. A request always has an object."""
    id: str = ""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None
    """In a `tool` message, this is the call whose result it holds."""
    thinking: str = ""
    images: tuple[Image, ...] = ()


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
    """The reply's text must follow this JSON schema. Servers enforce its shape, but not its bounds."""
    context_tokens: int | None = None
    """Only Ollama uses this, since it sizes the context for each request."""
    temperature: float | None = None
    max_tokens: int | None = None
    """The reply, including its thinking, may have at most this many tokens."""


@dataclass(frozen=True)
class Reply:
    text: str
    """The model's thinking has been removed from this."""
    calls: tuple[ToolCall, ...] = ()
    cut_off: bool = False
    """True if the model reached a limit on length."""
    thinking: str = ""
    """This is the thinking that the server has set apart."""


@dataclass
class Draft:
    """The state of a reply that is still arriving."""

    calls: dict[int, ToolCall] = field(default_factory=dict)
    thinking: list[str] = field(default_factory=list)
    finished: bool = False
    cut_off: bool = False


class Api(Protocol):
    """A model API's wire format. The modules `ollama`, `openai` and `anthropic` each implement it."""

    START_ADVICE: str
    """This tells the user how to start the server."""
    WRONG_SERVER: str
    """This tells the user what to check when another kind of server answers."""
    HEADERS: dict[str, str]

    def address(self, base_url: str) -> str: ...

    def body(self, request: Request) -> dict[str, Any]: ...

    def read(self, event: dict[str, Any], draft: Draft) -> str:
        """Record one streamed event, or a whole answer, in `draft`, and return its text."""

    def refusal(self, status: int, body: str, model: str, server: str) -> ModelError: ...
