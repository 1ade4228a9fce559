"""Aligns words by what the model makes of each source word alone. Terms are found by the links."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from onlinemt.kernels import Array
from onlinemt.neural.engine import HuggingFace
from onlinemt.neural.learning.vectors import ENGINES_CACHED
from onlinemt.terms.corrections import Link, link_alike
from onlinemt.terms.morphology import morphology_of, spellings
from onlinemt.text.tokens import Sentence

# These are set by hand, from reading the links of development text.
TOKENS_KEPT = 200  # The likeliest first tokens of a word's translation.
UNLIKELY = -14.0  # The log probability that any other token is taken to have.
KNOWN = -8.0  # From this log probability on, a word is one of the model's translations.
DISTANCE_COST = 4.0  # For a link from one end of a sentence to the other end of its translation.
NEAREST = 5  # Source words that are tried for each wanted word. Each new one takes a decoder step.
WORDS_CACHED = 5_000


class WordAligner:
    """A word's first token tells it from the others of a sentence, and takes one decoder step."""

    def __init__(self, engine: HuggingFace, source_language: str, target_language: str) -> None:
        self._engine = engine
        self._languages = morphology_of(source_language), morphology_of(target_language)
        self._first_tokens = lru_cache(WORDS_CACHED)(self._translate)

    def __call__(self, source: Sentence, target: Sentence, wanted: Sequence[int]) -> list[Link]:
        sides = spellings(source), spellings(target)
        rows, columns = (
            [k for k, word in enumerate(words) if language.is_content(word.lower())]
            for words, language in zip(sides, self._languages, strict=True)
        )
        rows = _nearest(rows, [j * len(sides[0]) / len(sides[1]) for j in wanted])
        if not rows or not columns:
            return link_alike(source, target, wanted)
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
        encode = self._engine.vocabulary.encode
        starts = [
            [token for form in (word.lower(), word.capitalize()) for token in encode(form)[:1]]
            for word in targets
        ]
        return np.array(
            [
                [max((found.get(t, UNLIKELY) for t in own), default=UNLIKELY) for own in starts]
                for found in map(self._first_tokens, sources)
            ]
        )

    def _translate(self, word: str) -> dict[int, float]:
        engine = self._engine
        if not (sentences := engine.sentences(word)):
            return {}
        logits = engine.force(sentences[0].tokens, [engine.vocabulary.end]).logits[0]
        best = np.argpartition(-logits, min(TOKENS_KEPT, len(logits) - 1))[:TOKENS_KEPT]
        log_ps = logits[best] - np.logaddexp.reduce(logits[best])
        return dict(zip(best.tolist(), log_ps.tolist(), strict=True))


def _nearest(positions: list[int], places: list[float]) -> list[int]:
    ranked = (sorted(positions, key=lambda k: abs(k - place)) for place in places)
    return sorted({position for each in ranked for position in each[:NEAREST]})


def _best_pairs(scores: Array, log_ps: Array) -> list[tuple[int, int]]:
    """Competitive linking (Melamed, 2000). A word that is left over may then share a partner."""
    order = np.argsort(-scores, axis=None, kind="stable")
    ranked = [divmod(int(place), scores.shape[1]) for place in order]
    pairs: list[tuple[int, int]] = []
    rows, columns = set[int](), set[int]()
    for may_share in False, True:
        for i, j in ranked:
            if log_ps[i, j] > UNLIKELY and (i in rows) + (j in columns) == may_share:
                pairs.append((i, j))
                rows.add(i)
                columns.add(j)
    return pairs


word_aligner = lru_cache(ENGINES_CACHED)(WordAligner)
