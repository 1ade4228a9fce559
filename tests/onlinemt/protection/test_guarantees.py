"""Protected text, white space and numbers' values come through, whatever the learner."""

import random
import re

import pytest
from hypothesis import given as given_any
from hypothesis import settings
from hypothesis import strategies as st

from onlinemt.errors import MAX_SEGMENT_CHARACTERS
from onlinemt.protection.contents import protected_text
from onlinemt.protection.numbers.formats import NumberFormats
from onlinemt.protection.source import ModelTraits, ProtectedSource
from onlinemt.protection.spans import needed_spans
from onlinemt.protection.typography import without_accelerator
from tests.onlinemt.protection.sources import assert_kept, source
from tests.onlinemt.test_learners import (  # noqa: F401
    chat_model,
    engine_model,
    every_learner,
    model,
    plain_model,
    profile,
    t5_model,
)

MASKED, RAW = ModelTraits("en", "es"), ModelTraits("en", "es", takes_masks=False)


def needed_text(text):
    return [text[start:end].strip() for start, end, _ in needed_spans(text)]


def dropping(words, rng):
    return [word for word in words if rng.random() < 0.6]


def shuffling(words, rng):
    return rng.sample(words, len(words))


def repeating(words, rng):
    return [each for word in words for each in [word] * rng.randint(1, 2)]


def renumbering(words, rng):
    return [str(rng.randint(2, 900)) if word[0].isdigit() else word for word in words]


def inventing(words, rng):
    return [
        each for word in words for each in (word, rng.choice(["", "", "<i>", "{x}", "\n", "-"]))
    ]


def silent(words, rng):
    return []


@pytest.mark.parametrize(
    "learner", [dropping, shuffling, repeating, renumbering, inventing, silent]
)
def test_whatever_a_learner_writes(learner):
    for seed in range(60):
        given = source(seed)
        protected = ProtectedSource(given.text, MASKED)
        words = re.findall(r"<[^<>]*>|[^\s<]+|\n|<", protected.text)
        answer = " ".join(filter(None, learner(words, random.Random(seed))))
        assert_kept(given, protected.restore(answer))


@pytest.mark.parametrize("learner", [dropping, silent])
def test_whatever_an_engine_leaves_out_of_the_source_itself(learner):
    for seed in range(60):
        given = source(seed)
        whole = "|".join(map(re.escape, sorted(given.protected + given.marks, key=len)[::-1]))
        words = re.findall(rf"{whole or '(?!)'}|[\w.,:/]+", given.text)
        answer = " ".join(learner(words, random.Random(seed)))
        restored = ProtectedSource(given.text, RAW).restore(answer)
        assert all(piece in restored for piece in needed_text(given.text))


@pytest.mark.parametrize("traits", [MASKED, RAW], ids=["masked", "raw"])
def test_a_learner_that_copies_gives_the_source_back(traits):
    for given in map(source, range(100)):
        protected = ProtectedSource(given.text, traits._replace(target_language="en-US"))
        assert protected.restore(protected.text) == given.text


@every_learner
def test_on_every_learner(case, profile):  # noqa: F811
    language = profile.model.target_language
    for seed in range(8):
        given = source(seed)
        suggestion = profile.translate(given.text)
        if profile.model.traits.takes_masks:
            assert_kept(given, suggestion.text, language)
        else:  # What someone else's engine changed stays so, unless a file needs it.
            shared = [
                each for each in given.protected if each in profile.model.translate(given.text)
            ]
            assert all(each in suggestion.text for each in shared + needed_text(given.text))
        # A careless post-edit must not teach it to lose anything.
        careless = " ".join(dropping(suggestion.text.split(), random.Random(seed)))
        profile.learn(suggestion, re.sub(r"\b7\b", "8", careless))


@pytest.mark.integration
@pytest.mark.parametrize(
    "unit",
    [
        "<b>a",
        "a.",
        "*a ",
        "{",
        "{a, plural, b {",
        "1 ",
        "1,",
        "-1 ",
        " ",
        "a/",
        "`",
        "_a",
        "A ",
        "(",
    ],
)
def test_the_longest_segment_may_repeat_anything(toy_model, unit):
    text = unit * (MAX_SEGMENT_CHARACTERS // len(unit))
    protected = toy_model.protect(text)
    assert protected.restore(protected.text).split() == text.split()
    assert len(protected.restore("").split()) <= len(text)


FRAGMENTS = [
    *"aA1509 \n\t.,:-_*&%$#{}<>/\\()[]'\"`?!~\u00a0\ufffc",
    *("<b>", "</b>", "%s", "{n, plural, one {", " p.m.", " billion", " km", "°C", "12/3/2020"),
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join)


@settings(max_examples=300)
@given_any(texts, texts, st.sampled_from([MASKED, RAW]))
def test_any_answer_to_any_source_gives_back_its_protected_text(text, answer, traits):
    protected, formats = ProtectedSource(text, traits), NumberFormats("en", "es")
    protected.teaching(answer)
    formats.learn(text, answer)
    restored = protected.restore(answer, formats)
    kept = protected_text(without_accelerator(text)[0]) if traits is MASKED else needed_text(text)
    assert all(piece in restored for piece in kept)
