"""The usual way to adapt a neural model online: one gradient step on all its weights for each
post-edit (Peris and Casacuberta 2019). As a script, it compares learning rates.

    python benchmarks/neural_peer.py CORPORA

It is a profile's learner, on catstream's own engine, so the memory, protected text, checks, the
beam and the 8-bit runtime are the same as ours. Gradients are computed in bfloat16 where the
processor has it, and the weights are rounded again for the next search.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import neural_texts
import numpy as np
import torch
from figures import heading, row
from neural_runs import load_model

from onlinemt import Mode, Model, Profile, Settings
from onlinemt.arrays.kernels import Array, allocating
from onlinemt.memory.history import HistoryEntry
from onlinemt.neural import torch_network
from onlinemt.neural.conversion import quantized
from onlinemt.neural.engine import HuggingFace
from onlinemt.neural.int8.linear import LARGEST, ZERO, Linear
from onlinemt.neural.int8.simd import DEPTH, TILE_COLUMNS
from onlinemt.neural.int8.transformer import Int8Network, Stack
from onlinemt.neural.loading import fetch
from onlinemt.neural.mathematics import largest_magnitude
from onlinemt.profile.learner import Context, Learner, LearnerConfig, Translation
from onlinemt.profile.settings import Part

LEARNING_RATE = 3e-4  # The best of RATES, on both development streams.
RATES = 1e-4, 3e-4, 1e-3
SEGMENTS = 200  # Of each development stream, to compare the rates on.
# Adam's defaults, but with no momentum, which would spread a post-edit's step over the next ten.
BETA_2, EPSILON = 0.999, np.float32(1e-8)
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()  # Without it, float32 is many times faster.
IGNORED = -100  # transformers' label for a token that adds no loss.


class GradientPeer(Learner):
    """For T5. Unlike a real learner, it does its work in `apply`, and cannot be stored."""

    update_format = "gradient-peer"

    def __init__(self, config: LearnerConfig, rate: float = LEARNING_RATE) -> None:
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)
        self._engine = HuggingFace(neural_texts.MODEL, "en", config.model.target_language)
        self._model = model = torch_network.load(fetch(neural_texts.MODEL, None))
        self._rate, self._steps = rate, 0
        self._weights = quantized(model)
        self._exact = {p: p.detach().numpy() for p in model.parameters()}
        self._squares = {p: np.zeros_like(exact) for p, exact in self._exact.items()}
        self.tokens = self.predicted = 0  # Of the post-edits, before they were learned.

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        return True

    def translate(self, source: str, context: Context) -> Translation:
        engine = self._engine.with_network(Int8Network(self._weights))
        best, *others = (candidate.text for candidate in engine.translate(source, engine.beam))
        return Translation(best, alternatives=map(Translation, others))

    def apply(self, entry: HistoryEntry, data: bytes) -> None:
        pairs = self._engine.pairs(entry.source, entry.post_edit)
        vocabulary = self._engine.vocabulary
        if not pairs:
            return
        sources = _padded([pair.source.tokens for pair in pairs], 0)
        targets = _padded([pair.target for pair in pairs], IGNORED)
        inputs = self._model.prepare_decoder_input_ids_from_labels(targets).numpy()
        targets[targets >= vocabulary.size] = IGNORED  # It must not learn to write <unk>.
        with torch.autocast("cpu", enabled=HAS_BFLOAT16):
            output = self._model(
                input_ids=sources,
                attention_mask=sources != 0,
                decoder_input_ids=torch.from_numpy(vocabulary.as_inputs(inputs)),
                labels=targets,
                use_cache=False,
            )
        output.loss.backward()
        self.tokens += int((targets != IGNORED).sum())
        self.predicted += int((output.logits.argmax(-1) == targets).sum())
        self._step()

    def _step(self) -> None:
        self._steps += 1
        rate = np.float32(self._rate * (1 - BETA_2**self._steps) ** 0.5)
        for parameter, exact in self._exact.items():
            arrays = exact, self._squares[parameter], parameter.grad.numpy()
            _adam(*(each.ravel() for each in arrays), rate)
        self._model.zero_grad()
        encoder, decoder, head = self._weights
        _round_into(
            head.panels, encoder.embeddings.scales, 0, self._exact[self._model.shared.weight]
        )
        head.scales[:] = encoder.embeddings.scales * self._engine.width**-0.5
        embeddings = encoder.embeddings._replace(panels=head.panels)
        self._weights = self._weights._replace(
            encoder=self._refreshed(encoder._replace(embeddings=embeddings), self._model.encoder),
            decoder=self._refreshed(decoder._replace(embeddings=embeddings), self._model.decoder),
        )

    def _refreshed(self, stack: Stack, trained: Any) -> Stack:
        for linear, first, module in _matrices(stack, trained):
            _round_into(linear.panels, linear.scales, first, self._exact[module.weight])
        norms = [sublayer.norm for layer in stack.layers for sublayer in layer if sublayer]
        modules = [sublayer.layer_norm for block in trained.block for sublayer in block.layer]
        ends = stack.last_norm, trained.final_layer_norm
        for norm, module in (*zip(norms, modules, strict=True), ends):
            norm.gain[:] = self._exact[module.weight]
        reach = stack.distance_bias.shape[1] // 2
        attention = trained.block[0].layer[0].SelfAttention
        bias = attention.compute_bias(1, 2 * reach + 1, past_seen_tokens=reach)[0, :, 0]
        return stack._replace(distance_bias=bias.detach().float().contiguous().numpy())


def peer_profile(model: Model) -> Profile:
    """It has no terms, which are no part of the published method."""
    with patch("onlinemt.profile.profile.LEARNERS", [GradientPeer]):
        return Profile(model, settings=Settings(without=frozenset({Part.TERMS})))


def _matrices(stack: Stack, trained: Any) -> Iterator[tuple[Linear, int, Any]]:
    """Each of the runtime's matrices, with a row of it and the module that starts there."""
    for layer, block in zip(stack.layers, trained.block, strict=True):
        for own, sublayer in zip(layer, block.layer[:-1], strict=False):
            module = next(sublayer.children())
            yield own.query, 0, module.q
            yield own.key_value, 0, module.k
            yield own.key_value, module.inner_dim, module.v
            yield own.output, 0, module.o
        yield layer.feed_forward.inner, 0, block.layer[-1].DenseReluDense.wi
        yield layer.feed_forward.output, 0, block.layer[-1].DenseReluDense.wo


def _padded(rows: list[Any], padding: int) -> torch.Tensor:
    return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, padding)


@allocating
def _adam(exact: Array, squares: Array, gradients: Array, rate: float) -> None:
    for i in range(len(exact)):
        gradient = gradients[i]
        squares[i] += np.float32(1 - BETA_2) * (gradient * gradient - squares[i])
        exact[i] -= rate * gradient / (np.sqrt(squares[i]) + EPSILON)


@allocating
def _round_into(panels: Array, scales: Array, first: int, matrix: Array) -> None:
    """`Linear.of`, in place from row `first` on."""
    rounded = np.empty(matrix.shape[1], np.uint8)
    groups = rounded.view(np.uint32)
    stored = panels.reshape(len(panels), -1, TILE_COLUMNS * DEPTH).view(np.uint32)
    for number in range(len(matrix)):
        values, place = matrix[number], first + number
        scales[place] = largest_magnitude(values) / LARGEST
        inverse = np.float32(1) / scales[place]
        for i in range(len(values)):
            rounded[i] = np.int32(np.rint(values[i] * inverse)) + ZERO
        for i in range(len(groups)):
            stored[place // TILE_COLUMNS, i, place % TILE_COLUMNS] = groups[i]


def main() -> None:
    parser = argparse.ArgumentParser(description="Next-token accuracy by learning rate.")
    parser.add_argument("corpora", type=Path)
    streams = neural_texts.development(parser.parse_args().corpora)
    heading("Stream", "Learning rate", "Next-token accuracy, %")
    for name in "medical", "legal":
        model = load_model(streams[name].language)
        for rate in RATES:
            peer = GradientPeer(LearnerConfig(model, Mode.FULL, Settings()), rate)
            for source, post_edit, _ in streams[name].pairs[:SEGMENTS]:
                peer.apply(HistoryEntry(source, post_edit), b"")
            row(name, f"{rate:g}", 100 * peer.predicted / peer.tokens)


if __name__ == "__main__":
    main()
