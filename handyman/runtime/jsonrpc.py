"""JSON-RPC 2.0 messages: parsing, checking and writing."""

import json
from dataclasses import dataclass
from typing import Any, NoReturn

from handyman import limits
from handyman.errors import HandymanError
from handyman.text.clip import compact_json
from handyman.text.wording import size

Message = dict[str, Any]
RequestId = str | int

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022
# Our own codes lie outside the range that JSON-RPC reserves.
REFUSED = 1001
BUSY = 1002


class RpcError(HandymanError):
    """An error that is sent as a JSON-RPC error. `status` is the HTTP status that goes with it."""

    def __init__(self, code: int, message: str, status: int = 200, data: object = None) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
        self.data = data

    def response(self, request_id: RequestId | None = None) -> Message:
        # Some clients reject a null where a field could be absent.
        error = {"code": self.code, "message": str(self)} | ({} if self.data is None else {"data": self.data})
        return {"jsonrpc": "2.0", **({} if request_id is None else {"id": request_id}), "error": error}


@dataclass
class Request:
    id: RequestId | None
    """The id is None for a notification."""
    method: str
    params: dict[str, Any]

    @property
    def meta(self) -> dict[str, Any]:
        meta = self.params.get("_meta")
        return meta if isinstance(meta, dict) else {}


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_NOT_MARKS = bytes(set(range(256)) - set(b'",[{'))


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def parse(raw: bytes) -> Any:
    # 16 MiB of tiny values would take fifty times that in memory, and stall every other call for seconds.
    if len(raw) > limits.JSON_VALUES and _has_too_many_values(raw):
        raise RpcError(INVALID_REQUEST, f"The request holds over {limits.JSON_VALUES:,} JSON values.", 413)
    try:
        return _DECODER.decode(raw.decode().removeprefix("\ufeff"))
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise RpcError(PARSE_ERROR, f"The request is not valid JSON in UTF-8: {error}.", 400) from None


def _has_too_many_values(raw: bytes) -> bool:
    """Count values without parsing, by the comma or bracket that precedes each one outside strings."""
    marks = raw.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_MARKS)
    # With these quotes gone, each part between two strings has a mark, so the first parts can tell.
    parts = marks.replace(b'""', b"").split(b'"', 2 * limits.JSON_VALUES + 2)
    return sum(map(len, parts[::2])) > limits.JSON_VALUES


def encode(message: object) -> bytes:
    """Return one line of UTF-8. A lone surrogate, which UTF-8 cannot hold, becomes a question mark."""
    return compact_json(message).encode("utf-8", "replace")


def notification(method: str, params: Message) -> Message:
    return {"jsonrpc": "2.0", "method": method, "params": params}


def too_large() -> RpcError:
    return RpcError(INVALID_REQUEST, f"The request is over the limit of {size(limits.REQUEST_BYTES)}.", 413)


def too_deep() -> RpcError:
    return RpcError(INVALID_REQUEST, f"The JSON is nested deeper than {limits.JSON_DEPTH} levels.", 400)


def is_too_deep(value: object, levels: int = limits.JSON_DEPTH) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(is_too_deep(child, levels - 1) for child in children)


def as_id(value: object) -> RequestId | None:
    """Return `value` if it can serve as an id or a progress token, and otherwise None."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, str | int) and not isinstance(value, bool) else None


def id_of(message: object) -> RequestId | None:
    return as_id(message.get("id")) if isinstance(message, dict) else None


def read_request(message: object) -> Request | None:
    """Check a message and return its request. Return None for a response, which needs no answer."""
    if not isinstance(message, dict):
        raise RpcError(INVALID_REQUEST, "A message must be a JSON object.", 400)
    if "method" not in message and ("result" in message or "error" in message):
        return None
    if message.get("jsonrpc") != "2.0" or not isinstance(message.get("method"), str):
        raise RpcError(INVALID_REQUEST, 'A request needs "jsonrpc": "2.0" and a string "method".', 400)
    request_id = id_of(message)
    if request_id is None and "id" in message:
        raise RpcError(INVALID_REQUEST, 'An "id" must be a string or an integer.', 400)
    params = message.get("params")
    if params is not None and not isinstance(params, dict):
        raise RpcError(INVALID_PARAMS, '"params" must be an object.', 400)
    return Request(request_id, message["method"], params or {})
