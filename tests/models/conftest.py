from tests.models.servers import llama_server, ollama  # noqa: F401
