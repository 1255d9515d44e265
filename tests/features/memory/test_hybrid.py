import shutil
from pathlib import Path

import pytest

from tests.features.memory.support import MODEL, found, hub_environment, store
from tests.harness import looks_failed, wait_until

NOTES = {"a": "The dog needs a walk twice daily", "b": "Invoices are paid monthly", "c": "We use PostgreSQL"}


def test_a_model_that_cannot_load_falls_back_to_words_and_says_so(site):
    server = site.stdio(MCP_EMBED_MODEL=site.out)
    store(server, NOTES)
    answer = server.call("query_context", keyword="invoice")
    assert answer.text.startswith("Key: b\n")
    assert "Searched by words only: MCP_EMBED_MODEL" in answer.text
    wait_until(lambda: "MCP_EMBED_MODEL" in server.log)
    assert not looks_failed(answer.result)


@pytest.fixture(scope="module")
def model_folder():
    from huggingface_hub import hf_hub_download

    hf_hub_download(MODEL, "onnx/model.onnx")
    return Path(hf_hub_download(MODEL, "tokenizer.json")).parent


@pytest.mark.live
def test_notes_are_found_by_meaning_as_soon_as_they_are_stored(site, server, model_folder):
    store(server, NOTES)
    assert found(server, "puppy exercise") == []
    hybrid = site.stdio(MCP_EMBED_MODEL=MODEL, **hub_environment())
    assert found(hybrid, "puppy exercise") == ["a"]
    wait_until(lambda: "Embedding notes: 3 of 3." in hybrid.log)
    assert found(hybrid, "volcanic eruptions") == []
    store(server, {"d": "Invoices are paid monthly. " * 100 + "\nThe automobile is parked in the garage."})
    assert found(hybrid, "Where is my car?")[0] == "d"
    store(hybrid, {"a": "Bake the bread for an hour"})
    store(hybrid, {"e": "The dog sleeps"}, project="other")
    assert found(hybrid, "puppy") == []
    assert found(hybrid, "puppy", project="*") == ["e"]
    assert found(hybrid, "oven cooking time")[0] == "a"
    assert "note 'e'" in hybrid.ok("undo_edit")
    assert found(hybrid, "puppy", project="*") == []
    hybrid.ok("undo_edit")
    assert found(hybrid, "puppy exercise") == ["a"]
    assert hybrid.stop() == 0


@pytest.mark.live
def test_notes_are_embedded_again_only_for_another_model(site, server, model_folder):
    store(server, NOTES)
    copy = shutil.copytree(model_folder, site.root / "model")
    for model, embeds in ((model_folder, True), (model_folder, False), (copy, True)):
        hybrid = site.stdio(MCP_EMBED_MODEL=model)
        assert found(hybrid, "Which database?")[0] == "c"
        hybrid.stop()
        assert ("Embedding notes" in hybrid.log) == embeds
