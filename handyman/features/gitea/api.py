"""Requests to Gitea's issue API, and the remedy for each of its refusals.

Invariants: no request is ever repeated, and no redirect is followed. So a create makes at most one issue,
and the token goes only to `GITEA_URL`.
"""

import re
from collections.abc import AsyncGenerator
from typing import Any
from urllib.parse import urlsplit

from handyman.errors import ToolError
from handyman.runtime.http.client import Answer, Client
from handyman.runtime.http.request_errors import RequestError
from handyman.services import Services
from handyman.text.wording import shorten

Record = dict[str, Any]

TITLE_CHARS = 255
"""Gitea cuts a longer title without saying so."""
_PAGE = 50
_SECONDS = 25
_REPOSITORY = re.compile(r"/?(\w[\w.-]*/(?!\.+/?$)[\w.-]+?)(?:\.git)?/?", re.ASCII)
_UNSURE = " The issue may have been created even so: list the issues before you try again."
_REMEDIES = {
    "setup": " Check GITEA_URL, and any proxy or certificate setting.",
    "unreachable": " Start it, or correct GITEA_URL.",
}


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
        self._token = settings.gitea_token
        self._client = Client(f"Gitea at {self._url}", self._url, settings.environ)

    async def issues(self, state: str, offset: int) -> tuple[int, AsyncGenerator[Record, None]]:
        """Return the total, and the issues from `offset` on. Pages are fetched as they are needed."""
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
            # This request raises its own error if it is the repository that is missing.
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
        return self._issue(await self._request("POST", "", json={"title": title, "body": body}), _UNSURE)

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _page(self, state: str, number: int) -> tuple[list[Record], int]:
        query = {"state": state, "type": "issues", "limit": _PAGE, "page": number}
        answer = await self._request("GET", "", params=query)
        issues, total = self._records(answer), answer.headers.get("x-total-count", "")
        if not total.isdecimal() or not all(map(_is_issue, issues)):
            raise self._not_gitea()
        return issues, int(total)

    async def _request(self, method: str, path: str, **options: Any) -> Answer:
        creating = method == "POST"
        url = f"{self._url}/api/v1/repos/{self.repository}/issues{path}"
        headers = {"Authorization": f"token {self._token}", "Accept": "application/json"}
        try:
            answer = await self._client.request(method, url, seconds=_SECONDS, headers=headers, **options)
        except RequestError as error:
            remedy = _UNSURE if creating and error.may_have_arrived else _REMEDIES.get(error.kind, "")
            raise ToolError(f"{error}{remedy}") from None
        if not 200 <= answer.status < 300:
            raise self._refusal(answer, creating)
        return answer

    def _refusal(self, answer: Answer, creating: bool) -> ToolError:
        status, message = answer.status, str(answer.fields().get("message") or "")
        # Some versions quote a token that they do not know.
        message = shorten(message.replace(self._token or "\0", "..."), 300).rstrip(".")
        said = f"{status}: {message}" if message else str(status)
        if status == 401:
            return ToolError(
                f"Gitea does not accept GITEA_TOKEN ({said}). The user must make a new one "
                f"at {self._url}/user/settings/applications."
            )
        if status == 403:
            scope = "write:issue" if creating else "read:issue"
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
                f"Gitea redirects to {shorten(answer.headers.get('location', '?'), 200)} ({status}). "
                "The user must correct GITEA_URL, or GITEA_REPO if the repository has moved."
            )
        return ToolError(
            f"Gitea refused the request ({said}).{_UNSURE if creating and status >= 500 else ''}"
        )

    def _issue(self, answer: Answer, warning: str = "") -> Record:
        issue = answer.fields()
        if not _is_issue(issue):
            raise self._not_gitea(warning)
        return issue

    def _records(self, answer: Answer) -> list[Record]:
        records = answer.json()
        if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
            raise self._not_gitea()
        return records

    def _not_gitea(self, warning: str = "") -> ToolError:
        return ToolError(f"{self._url} did not answer as Gitea does. Check GITEA_URL.{warning}")


class _NotFoundError(ToolError):
    pass


def _is_issue(record: Record) -> bool:
    return "number" in record and isinstance(record.get("title"), str)
