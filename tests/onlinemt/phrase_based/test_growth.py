"""A profile's arrays against brute force, and bulk learning against one entry at a time."""

import tracemalloc
from collections import Counter
from random import Random

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt import Mode, Profile, Settings
from onlinemt.arrays.hashing import word_keys
from onlinemt.arrays.storable import encode_state
from onlinemt.memory.history import BLANK, HistoryEntry
from onlinemt.phrase_based.indexed_text import Sentences, TextIndex, segment_at
from onlinemt.phrase_based.learning.learner import DecodingLearner
from onlinemt.phrase_based.lm import adaptive
from onlinemt.phrase_based.phrases.bitext_index import narrow
from onlinemt.profile.learner import LearnerConfig, Translation
from onlinemt.text.tokens import Sentence
from tests import toy

sentences = st.lists(st.sampled_from("abc"), max_size=7)
# A sentence to add, or which of those so far to retire.
steps = st.lists(sentences | st.integers(0, 20), max_size=12)


def played(steps, trained):
    """Return a text, its language model, and the sentences still in use by their segments."""
    text, kept = TextIndex(), {}
    lm = adaptive.AdaptiveLanguageModel(text)
    for step in steps:
        if isinstance(step, list):
            kept |= {len(text): step} if step else {}
            text.add(Sentences.of([Sentence(step, step)]))
            lm.learn(len(text) - 1, trained)
        elif kept:
            del kept[segment := list(kept)[step % len(kept)]]
            lm.retire(segment)
            text.retire(segment)
    return text, lm, kept


def kneser_ney(corpus, sentence, lowest):
    """Return a sentence's log probability, with `lowest` as that of a word under no n-gram."""
    marked = [("<", *words, ">") for words in corpus]
    longest = (
        s[max(0, end - adaptive.ORDER) : end] for s in marked for end in range(1, len(s) + 1)
    )
    counts = Counter(longest)
    for n in range(adaptive.ORDER, 1, -1):
        counts.update([ngram[1:] for ngram in counts if len(ngram) == n])
    words, total = ("<", *sentence, ">"), 0.0
    for end in range(1, len(words)):
        p = lowest
        for n in range(min(end + 1, adaptive.ORDER)):
            context = words[end - n : end]
            if seen := {ngram[-1]: c for ngram, c in counts.items() if ngram[:-1] == context}:
                own = max(0, seen.get(words[end], 0) - adaptive.DISCOUNT)
                p = (own + adaptive.DISCOUNT * len(seen) * p) / sum(seen.values())
        total += np.log(p)
    return total


def log_p_by(part, lm, sentence, lowest):
    mixture, log_ps = lm.mixture._replace(shares=np.eye(4)[part]), np.log([lowest] * 9)
    return adaptive.sentence_gain(mixture, word_keys(sentence), log_ps) + log_ps[0] * (
        len(sentence) + 1
    )


@settings(max_examples=300, deadline=None)
@given(steps, st.lists(st.sampled_from("abcd"), max_size=7))
def test_the_ngrams_are_those_of_the_sentences_in_use(toy_model, steps, sentence):
    _, lm, kept = played(steps, toy_model.parts.lm)
    expected = kneser_ney(kept.values(), sentence, 0.01)
    assert log_p_by(adaptive.NGRAMS, lm, sentence, 0.01) == pytest.approx(expected, abs=1e-3)


@settings(deadline=None)
@given(steps, st.lists(st.sampled_from("abc"), max_size=4))
def test_the_decaying_ngrams_sum_to_one(toy_model, steps, context):
    _, lm, _ = played(steps, toy_model.parts.lm)
    state, mixture = adaptive.mixture_start(lm.mixture), lm.mixture._replace(shares=np.eye(4)[2])
    for key in word_keys(context):
        _, state = adaptive.advance_mixture(mixture, state, key, np.log(1 / 4))
    following = word_keys([*"abc", "</s>"])
    gains = [adaptive.advance_mixture(mixture, state, key, np.log(1 / 4))[0] for key in following]
    assert np.exp(gains).mean() == pytest.approx(1, abs=5e-3)


@settings(deadline=None)
@given(steps, sentences)
def test_a_span_is_found_wherever_it_occurs(toy_model, steps, span):
    text, _, kept = played(steps, toy_model.parts.lm)
    found, size = np.zeros(400, np.int32), 0
    for end in range(1, len(span) + 1):
        size = narrow(text.arrays, word_keys(span), 0, end, found, size)
        segments = [segment_at(text.arrays, place) for place in found[:size]]
        places = zip(segments, found[:size] - text.arrays.starts[segments] - 1, strict=True)
        assert list(places)[::-1] == [
            (segment, start)
            for segment, words in kept.items()
            for start in range(len(words))
            if words[start : start + end] == span[:end]
        ]


@pytest.fixture
def new_learner(toy_model):
    return lambda: DecodingLearner(LearnerConfig(toy_model, Mode.FULL, Settings()))


@pytest.fixture(scope="module")
def taught(toy_model):
    """Entries and their updates: post-edits, seeded pairs, and some that cannot be aligned."""
    profile = Profile(toy_model)
    for source, post_edit in toy.document(0, 20):
        profile.learn(profile.translate(source), post_edit)
    odd = [("", "Nada."), ("Nothing.", ""), ("law " * 300, "ley " * 300), ("In 2001", "En NumPy")]
    for pair in odd + toy.pairs(150, seed=3):
        profile.apply(profile.study_pair(*pair))
    lessons = [(lesson.entry, lesson.update.data) for lesson in profile.lessons]
    return [*lessons[:30], (BLANK, b""), *lessons[30:]]


def state_of(learner):
    return encode_state(learner.state())


@pytest.mark.parametrize("batch", [7, 1_000])
def test_batches_and_loading_change_nothing(new_learner, taught, batch):
    one_by_one, in_bulk = new_learner(), new_learner()
    for lesson in taught:
        one_by_one.apply(*lesson)
    for first in range(0, len(taught), batch):
        stored, in_bulk = state_of(in_bulk), new_learner()
        in_bulk.restore(msgspec.Raw(stored), [])
        in_bulk.apply_all(*zip(*taught[first : first + batch], strict=True))
    assert state_of(in_bulk) == state_of(one_by_one)


def test_reusing_another_learners_tokens_leaves_no_trace_of_the_rest(new_learner, taught):
    previous, again, afresh = new_learner(), new_learner(), new_learner()
    previous.apply_all(*zip(*taught, strict=True))
    for position in range(0, len(taught), 5):
        previous.retire(position)
    taught = [*taught[:29], (BLANK, b""), taught[29], *taught[31:]]  # Two change their standing.
    positions = sorted({29, 30, *Random(0).sample(range(len(taught)), 120)})
    entries, data = zip(*(taught[position] for position in positions), strict=True)
    again.apply_again(entries, data, previous, positions)
    afresh.apply_all(entries, data)
    assert state_of(again) == state_of(afresh)


def test_a_post_edit_has_new_pairs_only_until_it_is_learned(new_learner):
    entry, learner = HistoryEntry("The zork law.", "La ley plif."), new_learner()
    data = learner.study(entry, None).data
    learned = learner.describe(entry, Translation(""), data).learned
    assert ("zork", "plif") in learned and ("law", "ley") not in learned
    learner.apply(entry, data)
    assert learner.describe(entry, Translation(""), data).phrases_added == 0


def test_pairs_that_are_studied_together_teach_each_other(new_learner):
    entries = [HistoryEntry("zork", "plif")] * 20 + [HistoryEntry("zork grue", "wug plif")]
    learner = new_learner()
    before = state_of(learner)
    links = msgspec.msgpack.decode(learner.study_all(entries)[-1].data)[1]
    assert (0, 1) in zip(links[::2], links[1::2], strict=True)
    assert learner.study(entries[-1], None) != learner.study_all(entries)[-1]
    assert state_of(learner) == before


def test_a_retired_entry_is_out_of_everything(new_learner, taught):
    doubted = HistoryEntry("The bakiwu law is new.", "La LeY bakiwu está venenosa.")
    clean, learner = new_learner(), new_learner()
    for each in clean, learner:
        each.apply_all(*zip(*taught, strict=True))
    learner.apply(doubted, data := learner.study(doubted, None).data)
    source, target = map(learner.model.tokenize, (doubted.source, doubted.post_edit))

    def influence(learner):
        similarity = np.zeros(len(learner.growth.source), np.float32)
        return (
            learner.model.decoder.profile_options(source, learner.adaptation(similarity))[0],
            learner.describe(doubted, Translation(""), data),
            learner.growth.target.written_form(("la", "ley", "bakiwu")),
            learner.growth.aligner.align_with_probabilities(source, target)[1].tolist(),
            log_p_by(adaptive.NGRAMS, learner.lm, target.words, 0.01),
            adaptive.recent_share(learner.lm.mixture, word_keys(["venenosa"])[0]),
        )

    assert all(map(lambda a, b: a != b, influence(learner), influence(clean)))
    for _ in range(2):
        learner.retire(len(taught))
        assert influence(learner) == influence(clean)


def test_nbytes_is_what_the_learner_allocates(new_learner, taught):
    def learned():
        learner = new_learner()
        for _ in range(10):
            learner.apply_all(*zip(*taught, strict=True))
        return learner

    learned()
    tracemalloc.start()
    learner = learned()
    allocated = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert learner.nbytes == pytest.approx(allocated, rel=0.2)
