"""Turns a transformers model into layers with 8-bit weights."""

from typing import Any

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.neural.int8.layers import Attention, FeedForward, Layer, Norm, Stack, Weights
from onlinemt.neural.int8.linear import Linear
from onlinemt.neural.int8.operations import ACTIVATIONS

T5_FAMILY = {"t5", "mt5"}
# Whether each normalizes before its sublayers. NLLB is an `m2m_100`.
BART_FAMILY = {"bart": False, "marian": False, "m2m_100": True, "mbart": True, "pegasus": True}


def is_supported(config: Any) -> bool:
    if config.model_type in T5_FAMILY:
        return config.dense_act_fn in ACTIVATIONS
    return config.model_type in BART_FAMILY and config.activation_function in ACTIVATIONS


def output_scale(config: Any) -> float:
    """Return the factor by which the first T5 scales states before the output embeddings."""
    return config.d_model**-0.5 if getattr(config, "scale_decoder_outputs", False) else 1.0


def quantized(model: Any) -> Weights:
    config = model.config
    stack = _t5_stack if config.model_type in T5_FAMILY else _bart_stack
    head = _scaled(_linear(model.lm_head), output_scale(config))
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
