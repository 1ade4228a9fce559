"""Converts a transformers model to a folder from which it starts quickly.

The folder holds the model's description, its subwords, and its layers with 8-bit weights.
"""

import shutil
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import transformers

from onlinemt.arrays.kernels import Array
from onlinemt.errors import InputError
from onlinemt.neural import torch_network
from onlinemt.neural.int8.linear import Linear
from onlinemt.neural.int8.operations import ACTIVATIONS
from onlinemt.neural.int8.transformer import (
    Attention,
    FeedForward,
    Layer,
    Norm,
    Stack,
    Weights,
    write_weights,
)
from onlinemt.neural.languages import language_of
from onlinemt.neural.network import DESCRIPTION, Description
from onlinemt.neural.vocabulary import SIDES, TOKENIZER

MOST_POSITIONS = 512  # What T5 and OPUS-MT were trained on.


def convert(origin: Path, revision: str | None, folder: Path) -> None:
    """Convert the transformers model in `origin`, and write the result to `folder`."""
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(origin, trust_remote_code=False)
    model = torch_network.load(origin)
    _write_subwords(tokenizer, folder)
    description = _describe(model, tokenizer, revision)
    if description.is_quantized:
        write_weights(quantized(model), folder)
    (folder / DESCRIPTION).write_bytes(msgspec.json.encode(description))


def _write_subwords(tokenizer: Any, folder: Path) -> None:
    if tokenizer.is_fast:
        tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))
        return
    if hasattr(tokenizer, "spm_files"):  # Marian
        models = tokenizer.spm_files
        numbers = [tokenizer.encoder, getattr(tokenizer, "target_encoder", tokenizer.encoder)]
    elif hasattr(tokenizer, "spm_file"):  # M2M100
        models, numbers = [tokenizer.spm_file] * 2, [tokenizer.encoder] * 2
    else:
        raise InputError(f"A tokenizer of the kind {type(tokenizer).__name__} is not supported.")
    pad = tokenizer.pad_token
    for side, model, own in zip(SIDES, models, numbers, strict=True):
        text = {piece: n for piece, n in own.items() if piece != pad and not language_of(piece)}
        shutil.copyfile(model, folder / f"{side}.spm")
        (folder / f"{side}.json").write_bytes(msgspec.json.encode(text))


def _describe(model: Any, tokenizer: Any, revision: str | None) -> Description:
    config, generation = model.config, model.generation_config
    names = [*tokenizer.get_vocab(), *getattr(tokenizer, "lang_token_to_id", ())]
    languages = {name: tokenizer.convert_tokens_to_ids(name) for name in names if language_of(name)}
    added = (number for number, token in tokenizer.added_tokens_decoder.items() if token.special)
    special = {*tokenizer.all_special_ids, *added, *languages.values()}
    if getattr(tokenizer, "separate_vocabs", False):  # The others' numbers are the source's only.
        special = {tokenizer.eos_token_id, tokenizer.unk_token_id}
    bare, framed = (tokenizer.encode("a", add_special_tokens=each) for each in (False, True))
    first = next(i for i in range(len(framed)) if framed[i : i + len(bare)] == bare)
    starts = generation.decoder_start_token_id, generation.forced_bos_token_id
    outputs, width = model.get_output_embeddings().weight.shape
    return Description(
        revision=revision,
        is_quantized=can_quantize(config),
        width=width,
        outputs=outputs,
        positions=min(getattr(config, "max_position_embeddings", MOST_POSITIONS), MOST_POSITIONS),
        before_source=framed[:first],
        after_source=framed[first + len(bare) :],
        before_target=[token for token in starts if token is not None],
        end=tokenizer.eos_token_id,
        unknown=tokenizer.unk_token_id,
        special=sorted(special),
        language_tokens=languages,
        source_language=getattr(tokenizer, "source_lang", None) or "",
        target_language=getattr(tokenizer, "target_lang", None) or "",
        task_prefixes={
            task.removeprefix("translation_").replace("_", " "): settings.get("prefix", "")
            for task, settings in (getattr(config, "task_specific_params", None) or {}).items()
            if task.startswith("translation_")
        },
    )


T5_FAMILY = {"t5", "mt5"}
# Whether each normalizes before its sublayers. NLLB is an `m2m_100`.
BART_FAMILY = {"bart": False, "marian": False, "m2m_100": True, "mbart": True, "pegasus": True}


def can_quantize(config: Any) -> bool:
    if config.model_type in T5_FAMILY:
        return config.dense_act_fn in ACTIVATIONS
    return config.model_type in BART_FAMILY and config.activation_function in ACTIVATIONS


def quantized(model: Any) -> Weights:
    config = model.config
    stack = _t5_stack if config.model_type in T5_FAMILY else _bart_stack
    head = _scaled(_linear(model.lm_head), torch_network.output_scale(config))
    if hasattr(model, "final_logits_bias"):
        head = head._replace(bias=_array(model.final_logits_bias[0]))
    return Weights(stack(model.get_encoder(), config), stack(model.get_decoder(), config), head)


def _t5_stack(stack: Any, config: Any) -> Stack:
    def attention(sublayer: Any, own: Any) -> Attention:
        norm = _norm(sublayer.layer_norm)
        return Attention(norm, _linear(own.q), _linear(own.k, own.v), _linear(own.o))

    def layer(first: Any, *others: Any) -> Layer:
        *middle, last = others
        dense = last.DenseReluDense
        inner = _linear(dense.wi_0 if config.is_gated_act else dense.wi)
        gated = _linear(dense.wi_1) if config.is_gated_act else None
        norm = _norm(last.layer_norm)
        return Layer(
            attention(first, first.SelfAttention),
            attention(middle[0], middle[0].EncDecAttention) if middle else None,
            FeedForward(norm, inner, gated, _linear(dense.wo), config.dense_act_fn),
        )

    reach = config.relative_attention_max_distance
    biases = stack.block[0].layer[0].SelfAttention.compute_bias(reach + 1, 2 * reach + 1)
    return Stack(
        embeddings=_linear(stack.embed_tokens),
        positions=None,
        distance_bias=_array(biases[0, :, reach]),
        first_norm=None,
        layers=[layer(*block.layer) for block in stack.block],
        last_norm=_norm(stack.final_layer_norm),
        normalizes_before=True,
    )


def _bart_stack(stack: Any, config: Any) -> Stack:
    def attention(own: Any, norm: Any) -> Attention:
        query = _scaled(_linear(own.q_proj), own.scaling)
        return Attention(_norm(norm), query, _linear(own.k_proj, own.v_proj), _linear(own.out_proj))

    def layer(own: Any) -> Layer:
        cross, norm = getattr(own, "encoder_attn", None), _norm(own.final_layer_norm)
        return Layer(
            attention(own.self_attn, own.self_attn_layer_norm),
            attention(cross, own.encoder_attn_layer_norm) if cross else None,
            FeedForward(norm, _linear(own.fc1), None, _linear(own.fc2), config.activation_function),
        )

    scale = config.d_model**0.5 if config.scale_embedding else 1.0
    positions = stack.embed_positions
    table = positions.weights if config.model_type == "m2m_100" else positions.weight
    first, last = (getattr(stack, name, None) for name in ("layernorm_embedding", "layer_norm"))
    return Stack(
        embeddings=_scaled(_linear(stack.embed_tokens), scale),
        positions=_array(table[getattr(positions, "offset", 0) :]),
        distance_bias=np.zeros((stack.layers[0].self_attn.num_heads, 1), np.float32),
        first_norm=_norm(first) if first else None,
        layers=list(map(layer, stack.layers)),
        last_norm=_norm(last) if last else None,
        normalizes_before=BART_FAMILY[config.model_type],
    )


def _array(tensor: Any) -> Array:
    return np.ascontiguousarray(tensor.detach().numpy(), np.float32)


def _bias(module: Any) -> Array:
    bias = getattr(module, "bias", None)
    return np.zeros(len(module.weight), np.float32) if bias is None else _array(bias)


def _linear(*modules: Any) -> Linear:
    """Join linear modules into one product that gives their outputs side by side."""
    matrix = np.concatenate([_array(module.weight) for module in modules])
    return Linear.of(matrix, np.concatenate(list(map(_bias, modules))))


def _scaled(linear: Linear, factor: float) -> Linear:
    return Linear(linear.panels, linear.scales * factor, linear.bias * factor)


def _norm(module: Any) -> Norm:
    is_t5 = hasattr(module, "variance_epsilon")
    epsilon = module.variance_epsilon if is_t5 else module.eps
    return Norm(_array(module.weight), _bias(module), epsilon, centered=not is_t5)
