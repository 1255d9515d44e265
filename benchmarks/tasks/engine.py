"""The llama-server and the model that `scripts/bench tasks` installs."""

import subprocess
from contextlib import contextmanager, suppress

import httpx

from tests.harness import ROOT, free_port, wait_until

LLAMA_SERVER = (ROOT / ".tools/engine/build/bin/llama-server").resolve()
MODEL = ROOT / ".tools/task-model/model.gguf"
CONTEXT = 4096


@contextmanager
def serving(log):
    """Yield the URL of a llama-server with the model, which does not think before it answers."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [LLAMA_SERVER, "--model", MODEL, "--offline", "--port", port, "--ctx-size", CONTEXT]
    command += ["--parallel", 1, "--reasoning", "off"]
    # On a CPU, a reply comes about a third faster without it.
    command += ["--flash-attn", "off"]

    def is_up():
        assert process.poll() is None, f"llama-server has ended; see {log}"
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health", trust_env=False).is_success

    with (
        log.open("wb") as file,
        subprocess.Popen(list(map(str, command)), stdout=file, stderr=file) as process,
    ):
        try:
            wait_until(is_up)
            yield url
        finally:
            process.terminate()
