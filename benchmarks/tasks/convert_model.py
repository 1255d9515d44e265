# /// script
# dependencies = ["gguf", "huggingface_hub", "ml_dtypes", "safetensors"]
# ///
"""Download SmolLM3 and write it as `f16.gguf`: convert_model.py REPOSITORY FOLDER

llama.cpp's own converter needs torch, which is larger than the quantized model.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  Importing it teaches numpy the bfloat16 of the weights.
from huggingface_hub import snapshot_download
from safetensors import safe_open

LAST_LINE_OF_A_REPLY = '{{- content.lstrip("\\n") + "<|im_end|>\\n" -}}'
WITH_ITS_CALLS = """{{- content.lstrip("\\n") -}}
{%- for call in message.tool_calls or [] -%}
{{- '<tool_call>\\n{"name": "' + call.function.name + '", "arguments": ' -}}
{{- call.function.arguments | tojson -}}{{- "}\\n</tool_call>" -}}
{%- endfor -%}
{{- "<|im_end|>\\n" -}}"""


def chat_template(source: Path) -> str:
    """Return the model's own template, changed to keep earlier tool calls, which it drops.

    Its date is fixed too, so that a run gives the same result on another day.
    """
    template = (source / "chat_template.jinja").read_text()
    for old, new in {
        LAST_LINE_OF_A_REPLY: WITH_ITS_CALLS,
        'strftime_now("%d %B %Y")': '"01 December 2026"',
    }.items():
        if old not in template:
            sys.exit(f"The chat template has changed: it no longer holds {old}")
        template = template.replace(old, new)
    return template


def add_tokenizer(writer: gguf.GGUFWriter, source: Path, end_of_turn: int) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_text())
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    texts, kinds = zip(*(tokens[number] for number in range(len(tokens))), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(texts)
    writer.add_token_types([int(kind) for kind in kinds])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_eos_token_id(end_of_turn)
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat_template(source))


def add_weights(writer: gguf.GGUFWriter, source: Path, config: dict[str, int]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for part in sorted(source.glob("*.safetensors")):
        with safe_open(part, "np") as file:
            for name in file.keys():  # noqa: SIM118  It is not a dict.
                weights = file.get_tensor(name)
                # llama.cpp rotates neighbouring pairs of a head, where the original rotates its two halves.
                if count := heads.get(name.split(".")[-2]):
                    weights = (
                        weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
                    )
                kind = "float32" if weights.ndim == 1 else "float16"
                writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights.astype(kind))


def convert(repository: str, folder: Path) -> None:
    source = Path(snapshot_download(repository, allow_patterns=["*.json", "*.jinja", "model-*.safetensors"]))
    config = json.loads((source / "config.json").read_text())
    writer = gguf.GGUFWriter(folder / "f16.gguf", "smollm3", use_temp_file=True)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    add_tokenizer(writer, source, config["eos_token_id"])
    add_weights(writer, source, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
