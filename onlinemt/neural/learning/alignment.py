"""Aligns words by what the model makes of each source word alone. Terms are found by the links."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.neural.cache import BatchCache
from onlinemt.neural.engine import HuggingFace
from onlinemt.neural.learning.vectors import ENGINES_CACHED
from onlinemt.neural.mathematics import largest
from onlinemt.neural.search import BeamSettings, Job, Step
from onlinemt.terms.edits import Link, link_alike
from onlinemt.text.morphology import morphology_of, spellings
from onlinemt.text.tokens import Sentence

# These are set by hand, from reading the links of development text.
LEAST_LETTERS = 3  # A shorter token is the beginning of too many words.
MOST_STEPS = 3  # Of the decoder, to get past an article such as "l'".
TOKENS_KEPT = 50  # The likeliest first tokens of a word's translation.
UNLIKELY = -14.0  # The log probability that any other token is taken to have.
KNOWN = -8.0  # From this log probability on, a word is one of the model's translations.
DISTANCE_COST = 4.0  # For a link from one end of a sentence to the other end of its translation.
# How many source words are tried for each wanted word, at first and if none of those fits.
NEAREST = 4, 8
WORDS_CACHED = 5_000


class WordAligner:
    """Links a source word to the target word that starts as its own translation would.

    The first token is enough to tell a word from the others of a sentence, and costs only a few
    steps of the decoder.
    """

    def __init__(self, engine: HuggingFace, source_language: str, target_language: str) -> None:
        self._engine = engine
        self._languages = morphology_of(source_language), morphology_of(target_language)
        self._beginnings = BatchCache[str, dict[str, float]](WORDS_CACHED)  # By source word.
        self._spelling = lru_cache(None)(self._spell)

    def __call__(self, source: Sentence, target: Sentence, wanted: Sequence[int]) -> list[Link]:
        sides = spellings(source), spellings(target)
        rows, columns = (
            [k for k, word in enumerate(words) if language.is_content(word.lower())]
            for words, language in zip(sides, self._languages, strict=True)
        )
        if not rows or not columns:
            return link_alike(source, target, wanted)
        places, links = [j * len(sides[0]) / len(sides[1]) for j in wanted], list[Link]()
        for most in NEAREST if wanted else ():
            links = self._links(source, target, _nearest(rows, places, most), columns)
            if any(link.target in wanted for link in links):
                break
        return links

    def _links(
        self, source: Sentence, target: Sentence, rows: list[int], columns: list[int]
    ) -> list[Link]:
        """Link the source words at the positions `rows` to the target words at `columns`."""
        sides = spellings(source), spellings(target)
        log_ps = self._log_ps([sides[0][i] for i in rows], [sides[1][j] for j in columns])
        for i, j, _ in link_alike(source, target, columns):
            if i in rows:
                place = rows.index(i), columns.index(j)
                log_ps[place] = max(log_ps[place], KNOWN)
        places = np.array(rows)[:, None] / len(sides[0]) - np.array(columns) / len(sides[1])
        return [
            Link(rows[i], columns[j], bool(log_ps[i, j] >= KNOWN))
            for i, j in _best_pairs(log_ps - DISTANCE_COST * np.abs(places), log_ps)
        ]

    def _log_ps(self, sources: list[str], targets: list[str]) -> Array:
        beginnings = [
            [word.lower()[:end] for end in range(min(len(word), LEAST_LETTERS), len(word) + 1)]
            for word in targets
        ]
        return np.array(
            [
                [max(found.get(each, UNLIKELY) for each in own) for own in beginnings]
                for found in self._beginnings.get(sources, self._translate)
            ]
        )

    def _translate(self, words: list[str]) -> list[dict[str, float]]:
        """Find how each word's translations may begin, after any article, and how likely."""
        found: list[dict[str, float]] = [{} for _ in words]
        jobs = [
            Job(sentence.tokens, partial(self._note_beginnings, own))
            for word, own in zip(words, found, strict=True)
            for sentence in self._engine.sentences(word)[:1]
        ]
        self._engine.search(jobs, BeamSettings(1))
        return found

    def _note_beginnings(self, found: dict[str, float], step: Step) -> None:
        """Add a greedy search's likeliest tokens to `found`, and stop it at a content word."""
        tokens, logits = largest(step.logits[0], TOKENS_KEPT, -np.inf)
        texts, log_ps = (
            list(map(self._spelling, tokens.tolist())),
            logits - np.logaddexp.reduce(logits),
        )
        for text, log_p in zip(texts, log_ps.tolist(), strict=True):
            found[text] = max(found.get(text, UNLIKELY), log_p)
        is_content = len(texts[0]) >= LEAST_LETTERS and self._languages[1].is_content(texts[0])
        if is_content or step.position + 1 == MOST_STEPS:
            step.logits[:] = -np.inf

    def _spell(self, token: int) -> str:
        return self._engine.vocabulary.decode([token]).strip().lower()


def _nearest(positions: list[int], places: list[float], most: int) -> list[int]:
    ranked = (sorted(positions, key=lambda k: abs(k - place)) for place in places)
    return sorted({position for each in ranked for position in each[:most]})


def _best_pairs(scores: Array, log_ps: Array) -> list[tuple[int, int]]:
    """Pair words by competitive linking (Melamed, 2000). A leftover may join its neighbour."""
    order = np.argsort(-scores, axis=None, kind="stable")
    places = (divmod(int(place), scores.shape[1]) for place in order)
    ranked = [place for place in places if log_ps[place] > UNLIKELY]
    pairs: list[tuple[int, int]] = []
    rows, columns = set[int](), set[int]()
    for may_share in False, True:
        for i, j in ranked:
            taken = (i in rows) + (j in columns)
            beside = {(i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)}.intersection(pairs)
            if taken == 0 or (may_share and taken == 1 and beside):
                pairs.append((i, j))
                rows.add(i)
                columns.add(j)
    return pairs


word_aligner = lru_cache(ENGINES_CACHED)(WordAligner)
