"""Ollama or llama-server, Gitea and Cloudflare Computer. Each is only read from."""

from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

import httpx

from handyman.cloudflare.computer import Computer
from handyman.doctor.findings import Finding
from handyman.gitea.api import Gitea
from handyman.llm.client import Endpoint, ModelClient
from handyman.llm.messages import ModelError
from handyman.llm.refusals import WRONG_SERVER, refusal
from handyman.services import Services
from handyman.settings.values import without_password
from handyman.text.wording import count

_SECONDS = 20


class _Inquiry(ModelClient):
    """Asks about the model. A chat would load it, which takes minutes and evicts another."""

    async def check_ollama(self, model: str) -> None:
        address = self._endpoint.api.address(self._endpoint.url).removesuffix("chat") + "show"
        about = await self._ask("POST", address, model, "details", json={"model": model})
        # An older Ollama does not tell.
        if "tools" not in (about.get("capabilities") or ["tools"]):
            raise refusal(400, "does not support tools", model, self._server)

    async def check_openai(self, model: str) -> None:
        address = self._endpoint.api.address(self._endpoint.url).removesuffix("chat/completions") + "models"
        await self._ask("GET", address, model, "data")

    async def _ask(self, method: str, address: str, model: str, key: str, **options: Any) -> dict[str, Any]:
        api = self._endpoint.api
        try:
            reply = await self._http.request(
                method, address, headers=api.headers(self._endpoint.key), **options
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = str(error) or "no answer"
            raise ModelError(f"{self._server} cannot be reached ({cause}). {api.START_ADVICE}") from None
        if reply.status_code != 200:
            raise refusal(reply.status_code, reply.text, model, self._server)
        with suppress(ValueError):
            if isinstance(answer := reply.json(), dict) and key in answer:
                return answer
        raise ModelError(f"{self._server} does not answer as one does. {WRONG_SERVER}")


async def ollama(services: Services) -> Finding:
    settings = services.settings
    if not settings.sources.keys() & {"ollama_url", "ollama_model", "ollama_api_key", "llm_api"}:
        return Finding("skip", "not configured (OLLAMA_URL, OLLAMA_MODEL)")
    url, model = without_password(settings.ollama_url), settings.ollama_model
    async with aclosing(_Inquiry(replace(Endpoint.of(settings), timeout=_SECONDS))) as inquiry:
        if settings.llm_api == "openai":
            await inquiry.check_openai(model)
            return Finding("ok", f"{url} answers the OpenAI API")
        await inquiry.check_ollama(model)
    return Finding("ok", f"{url} has {model}")


async def gitea(services: Services) -> Finding:
    settings = services.settings
    if not settings.sources.keys() & {"gitea_url", "gitea_token", "gitea_repo"}:
        return Finding("skip", "not configured (GITEA_TOKEN, GITEA_REPO)")
    if not settings.gitea_token:
        return Finding("FAIL", "GITEA_TOKEN is not set. Make one in Gitea, under Settings, Applications.")
    client = services.use(Gitea)
    total, _ = await client.issues("open", 0)
    where = f"{client.repository} at {without_password(settings.gitea_url)}"
    return Finding("ok", f"{where} has {count(total, 'open issue')}")


async def cloudflare(services: Services) -> Finding:
    settings = services.settings
    if not settings.sources.keys() & {"cf_computer_base_url", "cf_computer_workspace"}:
        return Finding("skip", "not configured (CF_COMPUTER_BASE_URL)")
    await Computer(services).probe()
    url = without_password(settings.cf_computer_base_url)
    return Finding("ok", f"{url} serves the Computer '{settings.cf_computer_workspace}'")
