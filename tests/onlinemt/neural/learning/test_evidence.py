from types import SimpleNamespace

import numpy as np
import pytest

from onlinemt.neural.learning import features as f
from onlinemt.neural.learning.datastore import NO_TOKEN, TOKEN, VALUE, Datastore, Example
from onlinemt.neural.learning.evidence import FROM_MODEL, KERNEL_WIDTH, NEIGHBOURS, EvidenceFinder
from onlinemt.neural.learning.passive_aggressive import LINEAR_SHARE, StateMap
from onlinemt.neural.learning.vectors import pack_keys, unpack_keys

SIZE, WIDTH, END = 300, 16, 1


class Taught:
    """Examples with random keys, one for each token, and what a search would ask about them."""

    def __init__(self, seed, targets):
        self.random = random = np.random.default_rng(seed)
        self.embeddings = random.integers(-127, 128, (SIZE, WIDTH), np.int8)
        space = SimpleNamespace(width=WIDTH, embeddings=self.embeddings, embedding_scale=0.01)
        self.datastore, self.state_map = Datastore(), StateMap(space)
        for target in map(np.array, targets):
            values = np.zeros(len(target), VALUE)
            values["position"] = range(len(target))
            values["rival"], values["step"] = target + 1, random.random(len(target))
            keys = pack_keys(random.normal(size=(len(target), WIDTH)) / WIDTH**0.5)
            self.datastore.add(Example.of(np.array([5]), target, values, keys))
            self.state_map.add(self.datastore.examples[-1])
        examples = self.datastore.examples
        self.keys = unpack_keys(b"".join(each.packed_keys for each in examples), WIDTH)
        self.tokens = np.concatenate([each.target for each in examples])
        self.steps = np.concatenate([each.values["step"] for each in examples])
        self.logits = random.normal(size=(1, SIZE)).astype(np.float32)

    def evidence(self, query, prefix):
        vocabulary = SimpleNamespace(size=SIZE, end=END)
        finder = EvidenceFinder(self.datastore.retrieve([5]), self.state_map, vocabulary, WIDTH)
        seen = np.array([[END, *prefix]], TOKEN), np.array([len(prefix) + 1])
        (tokens,), (features,) = finder(query[None], self.logits, *seen)
        return {t: own for t, own in zip(tokens.tolist(), features, strict=True) if t != NO_TOKEN}


@pytest.mark.parametrize("seed", range(5))
def test_the_scores_are_those_of_the_kernels_worked_out_plainly(seed):
    taught = Taught(seed, np.random.default_rng(seed).integers(2, 12, (6, 9)))
    cosines = taught.keys @ taught.keys[3]
    found = taught.evidence(taught.keys[3], [200])
    assert list(found)[:FROM_MODEL] == np.argsort(-taught.logits[0])[:FROM_MODEL].tolist()
    assert found[taught.tokens[3]][f.NEAREST] == pytest.approx(1, abs=0.02)
    near = np.argsort(-cosines)[:NEIGHBOURS]
    embeddings = 0.01 * taught.embeddings
    differences = embeddings[taught.tokens] - embeddings[taught.tokens + 1]
    for token, features in found.items():
        signs = (taught.tokens == token) * 1 - (taught.tokens + 1 == token)
        kernel = (signs * taught.steps * np.exp((cosines - 1) / KERNEL_WIDTH))[near].sum()
        linear = LINEAR_SHARE * (taught.steps * cosines) @ differences @ embeddings[token]
        assert features[[f.KERNEL, f.LINEAR]] == pytest.approx([kernel, linear], abs=0.05)


def test_the_tokens_that_followed_an_ngram_are_candidates_by_their_frequency():
    taught = Taught(0, [[20, 21, 22, END], [20, 21, 22, END], [20, 21, 23, END], [9, 21, 24, END]])
    taught.logits[0, [22, 23, 24]] = -10
    found = taught.evidence(np.zeros(WIDTH, np.float32), [7, 20, 21])
    assert found[22][f.GAP_FREQUENCY] == pytest.approx(2 * found[23][f.GAP_FREQUENCY]) != 0
    assert 24 not in found


def test_the_state_map_takes_an_example_back():
    taught = Taught(0, [[3, 4, 5]])
    taught.state_map.add(taught.datastore.examples[0], sign=-1)
    scores = taught.state_map.scores(taught.keys[:1], np.array([[3, 4]], TOKEN))
    assert scores == pytest.approx(0, abs=1e-5)
