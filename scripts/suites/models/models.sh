# shellcheck shell=bash
# Ollama, llama-server and a model for both: 4 GB to download, 12 GB of disk for a while, 3 GB to keep.

# Apart, because Ollama's runner aborts when it loads llama.cpp's copy of ggml.
conda_packages ollama 'ollama=0.24.0=cpu*'
conda_packages llama 'llama.cpp=9222=cpu*'

# import_model REPOSITORY: as `small` (with a template for tools) and `small-plain` (without), and as model.gguf.
import_model() (
    local folder="$TOOLS/model" ollama="$TOOLS/ollama/bin/ollama" port
    mkdir -p "$folder"
    uv run --quiet --no-project --with huggingface_hub python - "$1" "$folder/download" <<'PYTHON'
import sys
from huggingface_hub import snapshot_download

wanted = ["*.json", "model.safetensors", "merges.txt"]
snapshot_download(sys.argv[1], local_dir=sys.argv[2], allow_patterns=wanted, ignore_patterns=["*/*"])
PYTHON
    port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    export HOME="$folder" OLLAMA_MODELS="$folder/models" OLLAMA_HOST="127.0.0.1:$port" OLLAMA_NO_CLOUD=1
    "$ollama" serve >"$folder/import.log" 2>&1 &
    # shellcheck disable=SC2064
    trap "kill $!" EXIT
    for _ in $(seq 120); do "$ollama" list >/dev/null 2>&1 && break; sleep 1; done

    cd "$folder"
    echo "FROM ./download" >Modelfile
    "$ollama" create small-plain --quantize q8_0
    { echo "FROM small-plain"; cat "$ROOT/tests/models/Modelfile.template"; } >Modelfile
    "$ollama" create small
    ln "$("$ollama" show --modelfile small | sed -n 's/^FROM //p')" model.gguf
    # Ollama keeps its copies of the unquantized weights.
    rm -rf download
    for blob in models/blobs/sha256-*; do grep -rq "${blob##*-}" models/manifests || rm "$blob"; done
)
once model HuggingFaceTB/SmolLM2-1.7B-Instruct import_model HuggingFaceTB/SmolLM2-1.7B-Instruct
