"""Asks a model over HTTP. Every way in which that can go wrong is raised as a ModelError."""

import json
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import httpx

from handyman import limits
from handyman.errors import ToolError
from handyman.features.llm import ollama, openai
from handyman.features.llm.messages import Api, Draft, ModelError, Reply, Request
from handyman.features.llm.refusals import without_tools
from handyman.features.llm.thinking import ThinkingFilter
from handyman.runtime.http.transports import UNREACHED, Transports
from handyman.settings.schema import Settings
from handyman.text.clip import compact_json
from handyman.text.encoding import printable
from handyman.text.wording import shorten, size

_APIS: dict[str, Api] = {"ollama": ollama, "openai": openai}
# A token arrives in a few hundred bytes of framing, so this ends only a reply that would never end.
_REPLY_BYTES = 64 * limits.MIB


@dataclass(frozen=True)
class Endpoint:
    api: Api
    url: str
    key: str | None = field(default=None, repr=False)
    timeout: float = 60
    """The longest silence. Replies are streamed, so a slow model that keeps writing is not cut off."""
    environ: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Holds the proxy and certificate variables."""

    @classmethod
    def of(cls, settings: Settings) -> "Endpoint":
        """The user's own model server."""
        api = _APIS[settings.llm_api]
        return cls(
            api, settings.ollama_url, settings.ollama_api_key, settings.bridge_timeout, settings.environ
        )


class ModelClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        parts = urlsplit(endpoint.url)
        # Without the password that the URL may hold.
        self._server = f"The model server at {parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        try:
            transport = Transports(endpoint.environ).open(httpx.URL(endpoint.url))
        except (ToolError, httpx.InvalidURL) as error:
            raise ModelError(f"{self._server} cannot be reached. {error}") from None
        self._http = httpx.AsyncClient(timeout=endpoint.timeout, transport=transport)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def chat(self, request: Request, on_text: Callable[[str], None] | None = None) -> Reply:
        """`on_text` gets the text as it arrives. Nothing is retried."""
        api = self._endpoint.api
        async with self._exchange(
            api.address(self._endpoint.url), api.body(request), request.model
        ) as response:
            return await self._read(response, request.model, on_text)

    async def check(self, model: str) -> None:
        """Raises ModelError if the user's server cannot serve `model`, as far as it tells without loading it.

        A chat would load it, which can take minutes and evicts another.
        """
        if self._endpoint.api is openai:
            await self._inquire(openai.models_address(self._endpoint.url), None, model, "data")
            return
        about = await self._inquire(
            ollama.show_address(self._endpoint.url), {"model": model}, model, "details"
        )
        # An older Ollama does not tell.
        if "tools" not in (about.get("capabilities") or ["tools"]):
            raise without_tools(model)

    async def _inquire(self, address: str, body: object, model: str, expected_key: str) -> dict[str, Any]:
        async with self._exchange(address, body, model) as response:
            with suppress(ValueError, RecursionError):
                if (
                    isinstance(answer := json.loads(await self._body(response)), dict)
                    and expected_key in answer
                ):
                    return answer
        raise ModelError(f"{self._server} does not answer as one does. {self._endpoint.api.WRONG_SERVER}")

    @asynccontextmanager
    async def _exchange(self, address: str, body: object, model: str) -> AsyncIterator[httpx.Response]:
        """A response with status 200. Without a body, the request is a GET."""
        endpoint, api = self._endpoint, self._endpoint.api
        try:
            async with self._http.stream(
                "GET" if body is None else "POST",
                address,
                content=None if body is None else printable(compact_json(body)).encode(),
                headers={"Content-Type": "application/json", **api.headers(endpoint.key)},
            ) as response:
                if response.status_code != 200:
                    said = (await self._body(response)).decode("utf-8", "replace")
                    raise api.refusal(response.status_code, said, model, self._server)
                yield response
        except (*UNREACHED, httpx.InvalidURL) as error:
            cause = str(error) or "no answer"
            raise ModelError(f"{self._server} cannot be reached ({cause}). {api.START_ADVICE}") from None
        except httpx.TimeoutException:
            raise ModelError(
                f"{self._server} timed out: it said nothing for {endpoint.timeout:g} s. Loading a model or "
                "reading a long prompt can take longer, so raise MCP_BRIDGE_TIMEOUT."
            ) from None
        except httpx.HTTPError:
            raise self._broke_off() from None

    async def _read(
        self, response: httpx.Response, model: str, on_text: Callable[[str], None] | None
    ) -> Reply:
        draft, text = Draft(), ThinkingFilter()
        async for event in self._events(response):
            shown = text.add(printable(self._take(event, draft, model)))
            if shown and on_text:
                on_text(shown)
        # Half a reply could hold half a call.
        if not draft.finished and not _is_whole(response):
            raise self._broke_off()
        return Reply(text.answer(), tuple(draft.calls.values()), draft.cut_off)

    def _take(self, raw: bytes, draft: Draft, model: str) -> str:
        api, written = self._endpoint.api, raw.decode("utf-8", "replace")
        try:
            event = json.loads(written)
            if event.get("error"):
                raise api.refusal(200, written, model, self._server)
            piece = api.read(event, draft)
            if isinstance(piece, str):
                return piece
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        raise ModelError(f"{self._server} sent no chat reply, but {shorten(written)!r}. {api.WRONG_SERVER}")

    async def _events(self, response: httpx.Response) -> AsyncIterator[bytes]:
        """Each JSON text of an answer: a whole one, lines of JSON, or server-sent events."""
        if _is_whole(response):
            yield await self._body(response)
            return
        async for line in self._lines(response):
            data = line.removeprefix(b"data:").strip()
            if data and not data.startswith((b"[DONE]", b":", b"event:", b"id:", b"retry:")):
                yield data

    async def _body(self, response: httpx.Response) -> bytes:
        return b"\n".join([line async for line in self._lines(response)])

    async def _lines(self, response: httpx.Response) -> AsyncIterator[bytes]:
        # Not httpx's own, which also breaks at U+2028, a character that JSON strings may hold.
        start: list[bytes] = []
        received = 0
        async for chunk in response.aiter_bytes():
            received += len(chunk)
            if received > _REPLY_BYTES:
                raise ModelError(f"The reply passed {size(_REPLY_BYTES)} and was stopped. Try another model.")
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                yield b"".join([*start, end])
                start = []
            start.append(rest)
        yield b"".join(start)

    def _broke_off(self) -> ModelError:
        return ModelError(f"{self._server} broke off its reply. It may be out of memory; its log says more.")


def _is_whole(response: httpx.Response) -> bool:
    """Some servers ignore the wish for a stream."""
    kind: str = response.headers.get("content-type", "")
    return kind.startswith("application/json")
