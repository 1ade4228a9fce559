"""Writes a SmolLM2 model as llama.cpp reads it: python -m tests.smollm OUT.gguf [135M|1.7B]"""

import json
import sys
from pathlib import Path


def write_gguf(out, size="135M"):
    import gguf
    from huggingface_hub import snapshot_download
    from safetensors.torch import load_file

    model = f"HuggingFaceTB/SmolLM2-{size}-Instruct"
    folder = Path(snapshot_download(model, allow_patterns=["*.json", "model.safetensors"]))
    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads, layers = config["num_attention_heads"], config["num_hidden_layers"]
    writer = gguf.GGUFWriter(out, "llama")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(float(config["rope_theta"]))

    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if each in special else kinds.NORMAL for each in tokens])
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    eight_bits = gguf.GGMLQuantizationType.Q8_0
    half_head = config["hidden_size"] // heads // 2
    for name, tensor in load_file(folder / "model.safetensors").items():
        array, renamed = tensor.float().numpy(), names.get_name(name, [".weight"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring dimensions, and transformers the two halves of a head.
            halves = array.reshape(-1, 2, half_head, array.shape[1])
            array = halves.swapaxes(1, 2).reshape(array.shape)
        if array.ndim == 1:
            writer.add_tensor(renamed, array)
        else:
            writer.add_tensor(renamed, gguf.quantize(array, eight_bits), raw_dtype=eight_bits)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return out


if __name__ == "__main__":
    write_gguf(*sys.argv[1:])
