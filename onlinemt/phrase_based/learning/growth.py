"""Grows the phrase table from aligned post-edits, and traces its pairs back to them."""

from collections.abc import Iterator, Sequence

import numpy as np

from onlinemt.arrays.hashing import mixed, word_keys
from onlinemt.arrays.kernels import Array
from onlinemt.arrays.storable import Storable
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.memory.history import Correction
from onlinemt.phrase_based.alignment.aligner import Aligner
from onlinemt.phrase_based.alignment.links import mark_partners
from onlinemt.phrase_based.alignment.online import OnlineAligner
from onlinemt.phrase_based.decoding.adaptive_options import TRANSLATIONS_PER_PLACE, first_segment
from onlinemt.phrase_based.learning.candidates import Candidates
from onlinemt.phrase_based.phrases.bitext_index import BitextIndex, IndexedBitext
from onlinemt.phrase_based.phrases.extraction import OCCURRENCE, TOKEN, Aligned, extract
from onlinemt.profile.learner import OracularTable, TaughtPair
from onlinemt.text.morphology import Morphology, folded
from onlinemt.text.tokens import Sentence, detokenize, plain, tokenize

NO_PAIR = Aligned(np.zeros(0, TOKEN), np.zeros(0, TOKEN))
# A pair in which nothing aligns, such as a glossary's entry of unknown words, must still be
# indexed, so its first words are linked.
FIRST_WORDS_LINKED = bytes([0, 0])
# When new pairs are listed for people, shortest first, an unaligned word counts as this many more
# words. It puts "house: casa" well before "house: la casa". It has no effect on translations.
UNALIGNED_COST = 4
Languages = tuple[Morphology, Morphology]  # The source's and the target's.


def _packed(links: Array) -> bytes:
    """Pack links with a byte for each position, which is enough for `MAX_PIECE_WORDS`."""
    return links.astype(np.uint8).tobytes()


def _unpacked(links: bytes) -> Array:
    return np.frombuffer(links, np.uint8).reshape(-1, 2).astype(np.int64)


class Growth(Storable):
    """Aligns each post-edit and indexes it, so that the decoder can extract its pairs."""

    bitext: BitextIndex
    aligner: OnlineAligner

    def __init__(
        self, aligner: Aligner, oracle: OracularTable | None, languages: Languages
    ) -> None:
        self._languages = languages
        self.bitext = BitextIndex()
        self.aligner, self._oracle = OnlineAligner(aligner), oracle

    @property
    def nbytes(self) -> int:
        return self.bitext.nbytes + self.aligner.counts.slots.nbytes

    def align(self, source: Sentence, target: Sentence, corrections: Sequence[Correction]) -> bytes:
        """Return the packed links between a pair's words, or none if it is empty or too long."""
        if not all(0 < len(side.words) <= MAX_PIECE_WORDS for side in (source, target)):
            return b""
        if self._oracle:
            return _packed(self._oracle.links(source, target))
        links = link_corrections(source, target, self.aligner.align(source, target), corrections)
        return _packed(link_negations(source, target, links, self._languages)) or FIRST_WORDS_LINKED

    def add(self, source: Sentence, target: Sentence, packed_links: bytes) -> None:
        """Index a pair. One without links takes an empty place, to keep the history's positions."""
        links = _unpacked(packed_links)
        pair = self.aligner.add(source, target, links) if len(links) else NO_PAIR
        self.bitext.add(pair, target.words[: len(pair.target)])


def new_pairs(
    source: Sentence, target: Sentence, links: bytes, known: Array, most: int
) -> tuple[int, list[tuple[str, str]]]:
    """Count a post-edit's phrase pairs that are not `known`, and list the `most` shortest."""
    pair = Aligned(np.zeros(len(source.words), TOKEN), np.zeros(len(target.words), TOKEN))
    pair.source["word"], pair.target["word"] = word_keys(source.words), word_keys(target.words)
    mark_partners(_unpacked(links), *pair)
    found = extract(pair, np.array([0, len(pair.source)]), np.array([0, len(pair.target)]))
    keys, firsts = np.unique(mixed(found["source_key"], found["target_key"]), return_index=True)
    new = found.take(np.sort(firsts[~np.isin(keys, known)]))
    unaligned = new["dropped"] + new["inserted"]
    sizes = new["source_length"] + new["target_length"] + UNALIGNED_COST * unaligned
    shortest = new.take(np.argsort(sizes, kind="stable")[:most])
    spans = shortest[["source_start", "source_length", "target_start", "target_length"]].tolist()
    return len(new), [
        (detokenize(source.forms[s : s + m]), detokenize(target.forms[t : t + n]))
        for s, m, t, n in spans
    ]


def link_corrections(
    source: Sentence, target: Sentence, links: Array, corrections: Sequence[Correction]
) -> Array:
    """Link each word of a correction to each of its translation's, and to no other.

    The word after the translation gets a link too, or phrase pairs would take it along.
    """
    for correction in (each for each in corrections if each.target):
        here, there = (
            _phrase_spans(correction.source, source),
            _phrase_spans(correction.target, target),
        )
        for sources, targets in zip(here, there, strict=False):
            others = ~(np.isin(links[:, 0], sources) | np.isin(links[:, 1], targets))
            links = np.vstack([links[others], [(i, j) for i in sources for j in targets]])
            if targets.stop < len(target.words) and targets.stop not in links[:, 1]:
                beside = [
                    i for i in (sources.stop, sources.start - 1) if 0 <= i < len(source.words)
                ]
                beside.sort(key=lambda i: (i in links[:, 0], not source.words[i].isalnum()))
                links = np.vstack([links, *((i, targets.stop) for i in beside[:1])])
    return links


def link_negations(source: Sentence, target: Sentence, links: Array, languages: Languages) -> Array:
    """Where only one side is negated, link its negation to all that it negates.

    From "is missing" and "no está instalada", neither "is" nor "missing" is then learned alone.
    """
    sides = zip((source, target), languages, strict=True)
    here, there = (language.negations(folded(side)) for side, language in sides)
    for scope in () if here and there else here or there:
        own, other = (0, 1) if here else (1, 0)
        partners = np.unique(links[np.isin(links[:, own], scope[1:]), other])
        added = np.array([(k, partner) for k in scope for partner in partners], int).reshape(-1, 2)
        links = np.vstack([links[~np.isin(links[:, own], scope)], added[:, [own, other]]])
    return links


def _phrase_spans(phrase: str, sentence: Sentence) -> list[range]:
    wanted, words = folded(tokenize(phrase)), folded(sentence)
    spans = (range(start, start + len(wanted)) for start in range(len(words)))
    return [span for span in spans if words[span.start : span.stop] == wanted]


PLACES = 1024  # Of a source phrase, at most this many of the latest occurrences are read.


def taught_pairs(
    bitext: IndexedBitext,
    candidates: Candidates,
    source: Sentence,
    shown: Sentence,
    baseline: Sentence,
    size: int,
) -> Iterator[TaughtPair]:
    """Yield the shown translation's pairs that the first `size` segments taught.

    Pairs whose target the baseline has too are left out.
    """
    scratch = np.zeros(PLACES, np.int32), np.zeros(TRANSLATIONS_PER_PLACE, OCCURRENCE)
    sources, targets, usual = map(_plain_words, (source, shown, baseline))
    first, last = candidates.starts[candidates.shown : candidates.shown + 2]
    for number in dict.fromkeys(candidates.paths[first:last].tolist()):
        target = candidates.targets[number]
        if _span_of(target, usual):
            continue
        here, there = _span_of(candidates.sources[number], sources), _span_of(target, targets)
        if here and there:
            words, key = word_keys(source.words[here]), candidates.keys[number]
            if (position := first_segment(bitext, words, key, size, *scratch)) >= 0:
                texts = detokenize(source.forms[here]), detokenize(shown.forms[there])
                yield TaughtPair(*texts, position)


def _plain_words(sentence: Sentence) -> list[str]:
    return [plain([form]) for form in sentence.forms]


def _span_of(phrase: str, words: list[str]) -> slice | None:
    wanted = phrase.split()
    spans = (slice(start, start + len(wanted)) for start in range(len(words)))
    return next((span for span in spans if words[span] == wanted), None)
