"""Checks the model server, Gitea and Cloudflare Computer, without changing anything on them."""

from contextlib import aclosing

from handyman.cli.doctor.findings import Finding
from handyman.features.cloudflare.computer import Computer
from handyman.features.gitea.api import Gitea
from handyman.features.llm.model_client import Endpoint, ModelClient
from handyman.services import Services
from handyman.settings.values import without_password
from handyman.text.wording import count


async def ollama(services: Services) -> Finding:
    settings = services.settings
    if not settings.sources.keys() & {"ollama_url", "ollama_model", "ollama_api_key", "llm_api"}:
        return Finding("skip", "not configured (OLLAMA_URL, OLLAMA_MODEL)")
    url, model = without_password(settings.ollama_url), settings.ollama_model
    async with aclosing(ModelClient(Endpoint.of(settings))) as client:
        await client.check(model)
    return Finding(
        "ok", f"{url} answers the OpenAI API" if settings.llm_api == "openai" else f"{url} has {model}"
    )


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
