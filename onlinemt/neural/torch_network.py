"""transformers' own forward pass in floats: for GPUs, and for models that `int8` cannot run."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from onlinemt.arrays.kernels import Array
from onlinemt.errors import InputError
from onlinemt.neural.int8.transformer import SOURCES_CACHED
from onlinemt.neural.network import Output, Tokens

LARGEST_BIAS_JUMP = 10.0  # Between sound buckets of far distances, t5-small's is about 1.


def load(folder: Path) -> Any:
    """Load a model from safetensors. A pickle or the model's own code is never run."""
    try:
        model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
    except SafetensorError as error:
        raise InputError(f"Cannot load the weights in {folder}: {error}") from None
    if missing := report["missing_keys"]:  # transformers would make them up.
        raise InputError(f"The weights in {folder} lack {min(missing)}.")
    _mend_input_embeddings(model)
    _mend_farthest_bucket(model)
    return model


def _mend_input_embeddings(model: Any) -> None:
    """Give both stacks of a T5 the input embeddings that its checkpoint has for one of them.

    transformers 5.17 fills the other's from `lm_head`, and MADLAD then writes garbage (its issue
    48154). Later versions do not, but they need a version of click that Faust refuses.
    """
    if hasattr(model, "shared"):
        tables = [stack.embed_tokens for stack in (model.get_encoder(), model.get_decoder())]
        own = [table.weight for table in tables if table.weight is not model.lm_head.weight]
        if len(own) == 1:
            tables[0].weight = tables[1].weight = model.shared.weight = own[0]


@torch.no_grad()
def _mend_farthest_bucket(model: Any) -> None:
    """Repair a position bias that makes t5-small end every translation at its 113th token.

    Its decoder has biases of up to 48 for distances from 113 on, and about -3 below. The
    neighbouring bucket's biases take their place.
    """
    for name, biases in model.get_decoder().named_parameters():
        is_table = "relative_attention_bias" in name
        if is_table and (biases[-1] - biases[-2]).abs().max() > LARGEST_BIAS_JUMP:
            biases[-1] = biases[-2]


def output_scale(config: Any) -> float:
    """Return the factor by which the first T5 scales states before the output embeddings."""
    return config.d_model**-0.5 if getattr(config, "scale_decoder_outputs", False) else 1.0


class TorchNetwork:
    """Runs a model in PyTorch, one source at a time."""

    is_batch_invariant = False

    def __init__(self, folder: Path, device: str, threads: int) -> None:
        torch.set_num_threads(threads)
        self._model, self._device = load(folder).to(device), device
        self._encoded = lru_cache(SOURCES_CACHED)(self._encode)

    def start(self, sources: Sequence[Tokens]) -> "TorchDecoding":
        (source,) = sources
        return TorchDecoding(self._model, self._encoded(source))

    def force(self, source: Tokens, inputs: Tokens) -> Output:
        return _forward(self._model, self._encoded(source), [list(inputs)], None)[0]

    @torch.inference_mode()
    def output_embeddings(self, tokens: Array) -> Array:
        rows = self._model.get_output_embeddings().weight[tokens.tolist()]
        return rows.cpu().numpy() * output_scale(self._model.config)

    @torch.inference_mode()
    def _encode(self, source: Tokens) -> torch.Tensor:
        return self._model.get_encoder()(input_ids=torch.tensor([source], device=self._device))[0]


class TorchDecoding:
    def __init__(self, model: Any, encoded: torch.Tensor) -> None:
        self._model, self._encoded = model, encoded
        self._cache: Any = None

    @torch.inference_mode()
    def step(self, parents: Array, tokens: Array) -> Output:
        if self._cache is not None:
            self._cache.reorder_cache(torch.tensor(parents, device=self._encoded.device))
        inputs = tokens[:, None].tolist()
        output, self._cache = _forward(self._model, self._encoded, inputs, self._cache)
        return output


@torch.inference_mode()
def _forward(
    model: Any, encoded: torch.Tensor, inputs: list[list[int]], cache: Any
) -> tuple[Output, Any]:
    result = model(
        encoder_outputs=(encoded.expand(len(inputs), -1, -1),),
        decoder_input_ids=torch.tensor(inputs, device=encoded.device),
        past_key_values=cache,
        use_cache=True,
        output_hidden_states=True,
    )
    tensors = result.decoder_hidden_states[-1], result.logits
    return Output(*(each.flatten(0, 1).cpu().numpy() for each in tensors)), result.past_key_values
