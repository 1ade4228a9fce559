"""What a profile adds to the phrase table."""

from sys import intern

import numpy as np

from onlinemt.hashing import mixed, word_keys
from onlinemt.kernels import Array
from onlinemt.limits import MAX_PIECE_WORDS
from onlinemt.phrase_based.alignment.aligner import Aligner
from onlinemt.phrase_based.alignment.links import TOKEN, mark_partners
from onlinemt.phrase_based.alignment.online import OnlineAligner
from onlinemt.phrase_based.learning.corrections import link_terms, mark_corrections
from onlinemt.phrase_based.learning.oracle import Oracle
from onlinemt.phrase_based.learning.records import Lesson
from onlinemt.phrase_based.phrases.bitext_index import TERM, Archive
from onlinemt.phrase_based.phrases.extraction import Aligned, extract
from onlinemt.text.tokens import Sentence, detokenize

NO_PAIR = Aligned(np.zeros(0, TOKEN), np.zeros(0, TOKEN))


def _packed(links: Array) -> bytes:
    return links.astype(np.uint8).tobytes()


def _unpacked(links: bytes) -> Array:
    return np.frombuffer(links, np.uint8).reshape(-1, 2).astype(np.int64)


class Growth:
    def __init__(self, aligner: Aligner, oracle: Oracle | None) -> None:
        self.archive = Archive()
        self.aligner, self._oracle = OnlineAligner(aligner), oracle

    @property
    def nbytes(self) -> int:
        return self.archive.nbytes + self.aligner.counts.slots.nbytes

    def align(self, source: Sentence, target: Sentence) -> bytes:
        """A lesson's links."""
        if not all(0 < len(side.words) <= MAX_PIECE_WORDS for side in (source, target)):
            return b""
        if self._oracle:
            return _packed(self._oracle.links(source, target))
        # A pair in which nothing aligns, such as an entry of unknown words, is still a pair.
        return _packed(self.aligner.align(source, target)) or bytes(2)

    def align_correction(
        self, source: Sentence, suggestion: Sentence, post_edit: Sentence
    ) -> tuple[bytes, bytes]:
        """A lesson's links and marks."""
        links, marks = self.align(source, post_edit), mark_corrections(suggestion, post_edit)
        if TERM in marks and links and not self._oracle:
            shown = _unpacked(self.align(source, suggestion))
            links = _packed(link_terms(suggestion, shown, post_edit, _unpacked(links), marks))
        return links, marks

    def add(self, lesson: Lesson, source: Sentence, target: Sentence) -> None:
        """Every lesson takes a place in the archive, if only an empty one."""
        links = _unpacked(lesson.links)
        pair = self.aligner.add(source, target, links) if len(links) else NO_PAIR
        size = len(pair.target)
        words = list(map(intern, target.words[:size]))
        self.archive.add(pair, words, np.frombuffer(lesson.marks, np.int8)[:size])


def new_pairs(
    lesson: Lesson, source: Sentence, target: Sentence, known: Array, most: int
) -> tuple[int, list[tuple[str, str]]]:
    """How many of a lesson's pairs have keys that are not `known`, and the `most` shortest."""
    pair = Aligned(np.zeros(len(source.words), TOKEN), np.zeros(len(target.words), TOKEN))
    pair.source["word"], pair.target["word"] = word_keys(source.words), word_keys(target.words)
    mark_partners(_unpacked(lesson.links), *pair)
    found = extract(pair, np.array([0, len(pair.source)]), np.array([0, len(pair.target)]))
    keys, firsts = np.unique(mixed(found["source_key"], found["target_key"]), return_index=True)
    new = found.take(np.sort(firsts[~np.isin(keys, known)]))
    sizes = new["source_length"] + new["target_length"] + 4 * (new["dropped"] + new["inserted"])
    shortest = new.take(np.argsort(sizes, kind="stable")[:most])
    spans = shortest[["source_start", "source_length", "target_start", "target_length"]].tolist()
    return len(new), [
        (detokenize(source.forms[s : s + m]), detokenize(target.forms[t : t + n]))
        for s, m, t, n in spans
    ]
