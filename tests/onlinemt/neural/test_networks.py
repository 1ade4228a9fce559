"""Both runtimes against transformers' own forward pass."""

import numpy as np
import pytest

from onlinemt.neural import conversion
from onlinemt.neural.int8.transformer import Int8Network, read_weights, write_weights

pytestmark = pytest.mark.integration
ARCHITECTURES = {
    "t5": {"relative_attention_num_buckets": 8, "relative_attention_max_distance": 10},
    "mt5": {},
    "flan-t5": {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False},
    "marian": {"activation_function": "swish", "scale_embedding": True},
    "m2m_100": {},
    "bart": {},
    "mbart": {"scale_embedding": True},
    "pegasus": {},
}
SOURCE, OTHER, INPUTS = tuple(range(10, 35)), (7, 8, 9), (2, *range(40, 60))


@pytest.fixture(scope="module", params=ARCHITECTURES)
def saved(request, tiny, tmp_path_factory):
    model = tiny.untrained(request.param.removeprefix("flan-"), **ARCHITECTURES[request.param])
    folder = tmp_path_factory.mktemp(request.param)
    model.save_pretrained(folder)
    assert conversion.can_quantize(model.config)
    write_weights(conversion.quantized(model), folder)
    return folder


@pytest.fixture
def networks(saved):
    from onlinemt.neural.torch_network import TorchNetwork

    return Int8Network(read_weights(saved)), TorchNetwork(saved, "cpu", 1)


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def test_eight_bits_give_the_floats_outputs_but_for_rounding(networks):
    found, expected = (network.force(SOURCE, INPUTS) for network in networks)
    assert error(found.states, expected.states) < 0.03
    assert error(found.logits, expected.logits) < 0.03
    assert error(*(network.output_embeddings(np.array([3, 70])) for network in networks)) < 0.01


def test_steps_give_the_forced_pass_whatever_rows_are_beside_them(networks, saved, monkeypatch):
    monkeypatch.setattr("onlinemt.neural.int8.transformer.FIRST_SLOTS", 1)
    for network in networks:
        sources = [OTHER, SOURCE] if network.is_batch_invariant else [SOURCE]
        decoding, row, count = network.start(sources), len(sources) - 1, len(sources)
        # A new network has not cached the source's states from the batch.
        alone = Int8Network(read_weights(saved)) if network.is_batch_invariant else network
        forced, chance = alone.force(SOURCE, INPUTS), np.random.default_rng(0)
        for place, token in enumerate(INPUTS):
            parents = chance.integers(count, size=chance.integers(1, 40))
            tokens, count = chance.integers(3, 100, len(parents)), len(parents)
            parent, row = row, chance.integers(count)
            parents[row], tokens[row] = parent, token
            for found, expected in zip(decoding.step(parents, tokens), forced, strict=True):
                most = 0 if network.is_batch_invariant else 1e-4
                assert error(found[row], expected[place]) <= most
