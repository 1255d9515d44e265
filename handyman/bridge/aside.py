"""Puts one question to the model, with no tools and no history, which is how a small one answers best."""

import re
from dataclasses import dataclass

from handyman.bridge.public_types import BridgeResult, Observer
from handyman.features.llm.messages import Message, Request
from handyman.features.llm.model_client import ModelClient
from handyman.settings.schema import Settings

_BLOCK = re.compile(r"(?ms)^ *```[^\n]*\n(.*?)^ *```")


@dataclass(frozen=True)
class Aside:
    client: ModelClient
    settings: Settings
    observer: Observer
    result: BridgeResult

    async def ask(self, role: str, question: str) -> list[str]:
        """Return the reply's code blocks, or all of it if it has none."""
        messages = [Message("system", role), Message("user", question)]
        request = Request(self.settings.ollama_model, messages, context_tokens=self.settings.ollama_num_ctx)
        self.observer.waiting()
        reply = await self.client.chat(request, on_wait=self.observer.loading)
        self.result.rounds += 1
        return _BLOCK.findall(reply.text) or ([] if reply.cut_off else [reply.text])
