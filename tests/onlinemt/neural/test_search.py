from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt.neural.search import MARGIN, BeamSearch, BeamSettings, Job
from tests.onlinemt.neural.fakes import DESCRIPTION, RandomNetwork, logits_after, vocabulary

END, LETTERS, VOCABULARY = DESCRIPTION.end, (3, 4, 5), vocabulary()
sources = st.lists(st.integers(3, 99), min_size=1, max_size=3).map(tuple)


def search(jobs, size, network=None, positions=12, is_pruned=False):
    search = BeamSearch(network or RandomNetwork(), VOCABULARY, (0,), positions)
    return search(jobs, BeamSettings(size, is_pruned))


def raising(token, bonus=3):
    def hook(step):
        step.logits[:, token] += bonus

    return hook


def dictating(steps):
    def hook(step):
        step.logits[:] = -np.inf
        for token, logit in steps[step.position].items():
            step.logits[:, token] = logit

    return hook


def mean_log_probability(source, tokens):
    total = 0
    for place, token in enumerate(tokens):
        logits = logits_after((*source, 0, *tokens[:place]))
        total += logits[token] - np.logaddexp.reduce(logits[[*LETTERS, END][: 4 if place else 3]])
    return total / len(tokens)


@given(sources)
def test_a_wide_beam_ranks_every_translation_as_brute_force_does(source):
    ended = [(*start, END) for size in (1, 2) for start in product(LETTERS, repeat=size)]
    scores = {t: mean_log_probability(source, t) for t in [*ended, *product(LETTERS, repeat=3)]}
    (found,) = search([Job(source)], 50, positions=4)
    assert dict(found) == pytest.approx(scores, abs=1e-4)
    assert found == sorted(found, key=lambda hypothesis: -hypothesis.score)


@given(
    st.lists(st.tuples(sources, st.sampled_from([None, *map(raising, LETTERS)]))),
    st.booleans(),
    st.sampled_from([1, 4, 1_000]),
)
def test_a_job_finds_in_any_batches_what_it_finds_alone(pairs, is_pruned, batch_tokens):
    jobs = [Job(*pair) for pair in pairs] + [Job(source) for source, _ in pairs]
    alone = [search([job], 3, is_pruned=is_pruned)[0] for job in jobs]
    with patch("onlinemt.neural.search.MOST_TOKENS", batch_tokens):
        assert search(jobs, 3, is_pruned=is_pruned) == alone


@given(sources)
def test_pruning_follows_no_hypothesis_that_is_far_behind(source):
    rows = [()]

    def hook(step):
        if step.position:
            rows[:] = [(*rows[p], t) for p, t in zip(step.parents, step.tokens, strict=True)]
            totals = [step.position * mean_log_probability(source, row) for row in rows]
            assert max(totals) - min(totals) <= MARGIN + 1e-4

    (found,) = search([Job(source, hook)], 4, is_pruned=True)
    assert found[0].score == pytest.approx(mean_log_probability(source, found[0].tokens), abs=1e-4)


@pytest.mark.parametrize(("cost", "is_followed"), [(0.5, True), (9, False)])
def test_pruning_goes_on_past_an_end_only_if_that_may_pay(cost, is_followed):
    steps = [{3: 0, 4: -0.01}, {END: 0, 5: -cost}, {5: 0}, {END: 0}]

    (found,) = search([Job((7,), dictating(steps))], 4, is_pruned=True)
    assert ((3, 5, 5, END) in dict(found)) == is_followed
    assert found[0].tokens == ((3, 5, 5, END) if is_followed else (3, END))


def test_unlikely_ends_do_not_cut_a_pruned_search_short():
    steps = [{3: 0, END: -9}] * 8 + [{END: 0}]
    (found,) = search([Job((7,), dictating(steps))], 4, is_pruned=True)
    assert [each.tokens for each in found] == [(*[3] * 8, END)]


def test_a_hook_ends_its_search_by_ruling_out_every_token():
    jobs = [Job((7,), lambda step: step.logits.fill(-np.inf)), Job((7,))]
    assert search(jobs, 3) == [[], *search(jobs[1:], 3)]


@given(sources)
def test_a_hook_that_changes_nothing_gives_the_baseline_at_no_cost(source):
    alone, together = RandomNetwork(), RandomNetwork()
    baseline = search([Job(source)], 3, alone)
    assert search([Job(source), Job(source, lambda step: None)], 3, together) == baseline * 2
    assert together.rows_computed == alone.rows_computed


@given(sources)
def test_a_hook_can_follow_each_hypothesis_by_its_parent_and_token(source):
    rows, positions = [(*source, 0)], []

    def hook(step):
        if step.position:
            rows[:] = [(*rows[p], t) for p, t in zip(step.parents, step.tokens, strict=True)]
        positions.append(step.position)
        assert (step.states == [logits_after(row) for row in rows]).all()

    search([Job((9, 9)), Job(source, hook)], 3)
    assert positions == list(range(len(positions)))
    assert len(positions) > 1


@given(sources)
def test_a_fallback_is_written_only_if_a_hook_raises_it_and_unknown_never(source):
    (fallback,) = VOCABULARY.encode("œ")
    plain, raised = search([Job(source, raising(2, 99)), Job(source, raising(fallback, 99))], 4)
    assert {token for each in plain for token in each.tokens} <= {*LETTERS, END}
    assert VOCABULARY.decode(raised[0].tokens).startswith("œ")


@given(st.text(st.characters(codec="utf-8", max_codepoint=0xEFFFF)))
def test_any_text_is_spelled_without_the_unknown_token(text):
    tokens = VOCABULARY.encode(text)
    assert all(2 < token < VOCABULARY.columns for token in tokens)
    assert VOCABULARY.decode(tokens) == " ".join(text.split())
