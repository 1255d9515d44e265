"""A sentence-embedding model, run by ONNX Runtime. Importing this needs the `semantic` extra."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

Vectors = NDArray[np.float32]

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_TOKENS = 256


class Embedder:
    def __init__(self, name: str) -> None:
        """Load the model `name`, which is a folder or a model on Hugging Face."""
        folder = Path(name).expanduser()
        if not folder.is_dir():
            folder = _fetch(name)
        weights = _weights(folder)
        if weights is None:
            raise FileNotFoundError(f"{folder} has no {' or '.join(_WEIGHTS)}")
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.truncation, tokenizer.padding = Truncation(max_length=_TOKENS), None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        # The user's language model needs the cores more.
        options.intra_op_num_threads = max(1, min(4, len(os.sched_getaffinity(0)) // 2))
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))
        status = weights.stat()
        described = f"{weights.resolve()} {status.st_size} {status.st_mtime_ns} {self._first_token}"
        self.fingerprint = hashlib.sha256(os.fsencode(described)).hexdigest()[:16]
        self.width = len(self._one("width"))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a unit vector for each text. On a CPU, one at a time is faster than a padded batch."""
        return np.stack([self._one(text) for text in texts])

    def _one(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        if output.ndim == 2:
            output = output[0] if self._first_token else output.mean(axis=0)
        return np.asarray(output / (np.linalg.norm(output) or 1), dtype=np.float32)


def _weights(folder: Path) -> Path | None:
    return next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)


def _fetch(name: str) -> Path:
    """Return the model's folder, downloading the model only if it is not in the local cache."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    cached = try_to_load_from_cache(name, "tokenizer.json")
    if isinstance(cached, str) and _weights(Path(cached).parent):
        return Path(cached).parent
    folder = Path(hf_hub_download(name, "tokenizer.json")).parent
    for optional in (_POOLING, *_WEIGHTS):
        if _weights(folder) is None:
            with suppress(FileNotFoundError, EntryNotFoundError):
                hf_hub_download(name, optional)
    return folder
