"""Requests to Gitea, with each way that they go wrong put into words.

Invariants: no request is ever repeated, and no redirect is followed. So a create makes at most one issue,
and the token goes only to `GITEA_URL`.
"""

import asyncio
import re
from collections.abc import AsyncGenerator
from typing import Any
from urllib.parse import urlsplit

import httpx

from handyman.errors import ToolError
from handyman.runtime.http.transports import UNREACHED, Transports
from handyman.runtime.threads import in_thread
from handyman.services import Services
from handyman.text.wording import shorten

Record = dict[str, Any]

TITLE_CHARS = 255
"""Gitea cuts a longer title without a word."""
_PAGE = 50
_SECONDS = 25
_REPOSITORY = re.compile(r"/?(\w[\w.-]*/(?!\.+/?$)[\w.-]+?)(?:\.git)?/?", re.ASCII)
_UNSURE = " The issue may have been created even so: list the issues before you try again."


class Gitea:
    def __init__(self, services: Services) -> None:
        settings = services.settings
        match = _REPOSITORY.fullmatch(settings.gitea_repo or "")
        if match is None:
            now = f"'{shorten(settings.gitea_repo)}'" if settings.gitea_repo else "not set"
            raise ToolError(f"GITEA_REPO is {now}. The user must set it to owner/name.")
        self.repository = match[1]
        # A password in the URL would replace the token, and show in messages.
        parts = urlsplit(settings.gitea_url.removesuffix("/api/v1"))
        self._url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._transports = Transports(settings.environ)
        self._token = settings.gitea_token
        self._client: httpx.AsyncClient | None = None
        self._opening = asyncio.Lock()

    async def issues(self, state: str, offset: int) -> tuple[int, AsyncGenerator[Record, None]]:
        """How many there are, and those from `offset` on. Pages are fetched as they are needed."""
        first, total = await self._page(state, 1)

        async def rest() -> AsyncGenerator[Record, None]:
            if not first:
                return
            # The server may have a lower limit than the one asked for.
            skipped, skip = divmod(offset, len(first))
            seen = set()
            for number in range(skipped + 1, -(-total // len(first)) + 1):
                page = first if number == 1 else (await self._page(state, number))[0]
                for issue in page[skip:]:
                    # An issue that is opened meanwhile pushes another onto the next page.
                    if issue["number"] not in seen:
                        seen.add(issue["number"])
                        yield issue
                skip = 0

        return total, rest()

    async def issue(self, number: int) -> Record:
        missing = (
            f"There is no issue #{number} in {self.repository} (404). List the issues to see their numbers."
        )
        try:
            issue = self._issue(await self._request("GET", f"/{number}"))
        except _NotFoundError:
            # Raises in its turn if it is the repository that is missing.
            await self._request("GET", "", params={"limit": 1})
            raise ToolError(missing) from None
        if issue.get("pull_request"):
            raise ToolError(
                f"#{number} is a pull request, not an issue. List the issues to see their numbers."
            )
        return issue

    async def comments(self, number: int) -> list[Record]:
        return self._records(await self._request("GET", f"/{number}/comments"))

    async def create_issue(self, title: str, body: str) -> Record:
        return self._issue(await self._request("POST", "", json={"title": title, "body": body}))

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _page(self, state: str, number: int) -> tuple[list[Record], int]:
        query = {"state": state, "type": "issues", "limit": _PAGE, "page": number}
        response = await self._request("GET", "", params=query)
        issues, total = self._records(response), response.headers.get("x-total-count", "")
        if not total.isdecimal() or not all(map(_is_issue, issues)):
            raise self._not_gitea(response)
        return issues, int(total)

    async def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        async with self._opening:
            client = self._client = self._client or await in_thread(self._open)
        unsure = _UNSURE if method == "POST" else ""
        url = f"{self._url}/api/v1/repos/{self.repository}/issues{path}"
        try:
            async with asyncio.timeout(_SECONDS):
                response = await client.request(method, url, **options)
        except (*UNREACHED, httpx.InvalidURL) as error:
            raise ToolError(
                f"Cannot reach Gitea at {self._url} ({error}). Start it, or correct GITEA_URL."
            ) from None
        except TimeoutError:
            raise ToolError(f"Gitea at {self._url} gave no answer in {_SECONDS} s.{unsure}") from None
        except httpx.HTTPError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise ToolError(f"The connection to Gitea at {self._url} broke ({cause}).{unsure}") from None
        if not response.is_success:
            raise self._refusal(response, unsure)
        return response

    def _open(self) -> httpx.AsyncClient:
        headers = {"Authorization": f"token {self._token}", "Accept": "application/json"}
        try:
            transport = self._transports.open(httpx.URL(self._url))
        except httpx.InvalidURL as error:
            raise ToolError(f"GITEA_URL is not valid ({error}). The user must correct it.") from None
        return httpx.AsyncClient(headers=headers, timeout=None, transport=transport)

    def _refusal(self, response: httpx.Response, unsure: str) -> ToolError:
        status, body = response.status_code, _json(response)
        message = str(body.get("message") or "") if isinstance(body, dict) else ""
        # Some versions quote a token that they do not know.
        message = shorten(message.replace(self._token or "\0", "..."), 300).rstrip(".")
        said = f"{status}: {message}" if message else str(status)
        if status == 401:
            return ToolError(
                f"Gitea does not accept GITEA_TOKEN ({said}). The user must make a new one "
                f"at {self._url}/user/settings/applications."
            )
        if status == 403:
            scope = "write:issue" if response.request.method == "POST" else "read:issue"
            return ToolError(
                f"Gitea forbids this ({said}). GITEA_TOKEN needs the scope {scope}, "
                f"and its user needs access to {self.repository}."
            )
        if status == 404:
            return _NotFoundError(
                f"Gitea at {self._url} has no issue tracker at {self.repository} (404). Check GITEA_REPO and "
                "GITEA_URL. A private repository that the token cannot see looks the same."
            )
        if 300 <= status < 400:
            return ToolError(
                f"Gitea redirects to {shorten(response.headers.get('location', '?'), 200)} ({status}). "
                "The user must correct GITEA_URL, or GITEA_REPO if the repository has moved."
            )
        return ToolError(f"Gitea refused the request ({said}).{unsure if status >= 500 else ''}")

    def _issue(self, response: httpx.Response) -> Record:
        issue: Record = _json(response)
        if not _is_issue(issue):
            raise self._not_gitea(response)
        return issue

    def _records(self, response: httpx.Response) -> list[Record]:
        records = _json(response)
        if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
            raise self._not_gitea(response)
        return records

    def _not_gitea(self, response: httpx.Response) -> ToolError:
        unsure = _UNSURE if response.request.method == "POST" else ""
        return ToolError(f"{self._url} did not answer as Gitea does. Check GITEA_URL.{unsure}")


class _NotFoundError(ToolError):
    pass


def _is_issue(value: object) -> bool:
    return isinstance(value, dict) and "number" in value and isinstance(value.get("title"), str)


def _json(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return None
