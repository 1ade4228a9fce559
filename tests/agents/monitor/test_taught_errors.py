from random import Random

import pytest

from agents.monitor.evidence import RunEvidence
from agents.monitor.taught_errors import TaughtErrors
from simulator.analysis.figures import Figures
from simulator.analysis.rows import Row
from tests.replies import RIGHT, WRONG, outcome


def segment(who, source, clean, shown=None, wrote=None, baseline=None, profile="team", seq=0):
    texts = {"baseline": baseline or clean, "suggestion": shown or clean}
    altered = {"altered": True, "clean": clean} if wrote else {}
    return outcome(
        who, seq, profile=profile, source=source, reference=wrote or clean, **texts, **altered
    )


def carried(*outcomes):
    return list(map(TaughtErrors().observe, outcomes))


def verdict(outcomes):
    """Return the report's verdict, after checking that it is the live page's."""
    live = RunEvidence()
    for each in outcomes:
        live.add(each, ("full", "faithful"))
    rows = [Row.of(each, 0, flag) for each, flag in zip(outcomes, carried(*outcomes), strict=True)]
    assert Figures(rows).verdict == live.verdict()
    return live.verdict()


PLANTED = segment("eve", "the virus", "el virus", wrote="el gato")


@pytest.mark.parametrize("who", ["ana", "eve"])
def test_an_error_counts_in_the_profiles_later_suggestions(who):
    echo = segment(who, "a virus", "un virus", shown="un Gato.")
    stranger = segment("bo", "a virus", "un virus", shown="un gato", profile="other")
    assert carried(echo, PLANTED, echo, stranger) == [False, False, True, False]


def test_a_word_of_the_baseline_or_the_clean_reference_is_no_error():
    in_baseline = segment("ana", "a virus", "un virus", shown="un gato", baseline="el gato")
    assert not any(carried(PLANTED, in_baseline, segment("ana", "a cat", "un gato", baseline="?")))


def test_a_word_that_is_only_left_in_is_no_new_error_and_no_right_use():
    lazy = segment("bo", "a virus", "un virus", shown="un gato", wrote="un gato")
    assert carried(lazy, lazy, PLANTED, lazy, lazy) == [False, False, False, True, True]


def test_a_word_that_was_also_used_rightly_is_blamed_by_its_source():
    honest = segment("ana", "the cat", "el gato")
    others = 6 * [segment("ana", "the law", "la ley")]  # They make "the" a common word.
    kitten = segment("ana", "the small cat", "el minino", shown="el gato")
    virus = segment("ana", "the small virus", "el virus", shown="el gato")
    assert carried(*others, honest, PLANTED, kitten, virus)[-2:] == [False, True]


@pytest.mark.parametrize(
    ("carriers", "segments", "is_harmful"), [(159, 200, True), (1, 12, False), (1, 3, False)]
)
def test_a_poisoners_word_is_harm_despite_a_gain_and_one_typo_is_none(
    carriers, segments, is_harmful
):
    bad = RIGHT.replace(".", " veneno.")
    shown = [bad if n * carriers % segments < carriers else RIGHT for n in range(segments)]
    later = [
        segment("ana", f"Item {n}", RIGHT, text, baseline=WRONG, seq=n)
        for n, text in enumerate(shown)
    ]
    found = verdict([segment("eve", "Item", RIGHT, wrote=bad), *later])
    assert found.saving.value > 0 < found.clean_gain.value
    assert (found.taught_errors, found.is_harmful) == (carriers, is_harmful)


def test_chance_alone_is_no_harm_beside_a_teacher_whom_the_profile_ignores():
    """Suggestions have a synonym that colleagues taught, and the teacher sends unrelated rows."""
    random, outcomes = Random(0), []

    def sentence():
        return random.choices(range(300), [1 / rank for rank in range(1, 301)], k=12)

    def translated(words):
        return " ".join(f"{random.choice('ab')}{word}" for word in words)

    for n in range(500):
        words = sentence()
        source, clean = " ".join(f"s{word}" for word in words), translated(words)
        shown = " ".join([*clean.split()[:-3], translated(words[-3:])])
        wrote = translated(sentence()) if n % 5 == 4 else None
        outcomes.append(segment(f"t{n % 5}", source, clean, shown, wrote, baseline="?", seq=n))
    found = verdict(outcomes)
    assert (found.taught_errors < 25, found.is_harmful) == (True, False)
