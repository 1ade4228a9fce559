"""A source as a learner should see it, and the way back from that learner's translation."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from onlinemt.errors import MAX_SEGMENT_CHARACTERS
from onlinemt.protection import names, typography
from onlinemt.protection.masks import WORD_EDGE, Skeleton, braced, occurrences, with_needed_spans
from onlinemt.protection.numbers.formats import NumberFormats, day_first
from onlinemt.protection.numbers.repair import SourceNumbers
from onlinemt.protection.patterns import DATE_CUE
from onlinemt.protection.spans import (
    BLANK,
    ProtectedSpan,
    SpanKind,
    blanked,
    outermost,
    protected_spans,
)
from onlinemt.protection.typography import plain_forms, without_accelerator
from onlinemt.text.edits import Edit, edited
from onlinemt.text.scripts import has_dotted_capital_i, lower, upper, words_touch

OWN_WORD = "_"  # After an acronym, it makes a word that the model does not know: IT is not "it".
# A heading in capitals, as against an acronym.
HEADING = regex.compile(r"\p{Lu}{2} \p{Lu}{2}|\p{Lu}{6}")


class ModelTraits(NamedTuple):
    """What protecting a source needs to know of the model."""

    source_language: str
    target_language: str
    takes_masks: bool = True  # Else it is given the source itself, and its answer is left alone.
    is_tokenized: bool = False  # Its texts are tokens between spaces, and are left as they are.
    apostrophe: str = "'"  # The apostrophe that the model knows best.
    caseless: names.CaselessModel | None = None  # The model, if it reads no case.


class ProtectedSource:
    """A source with its tags, code and numbers protected from a learner's mistakes.

    `text` is what the learner translates. Whatever the learner writes, `restore` gives it every
    protected span and number of the source. `teaching` protects a post-edit in the same way.

    `terms` are pairs of texts that the translation will hold. Nothing in them is protected.

    >>> source = ProtectedSource("  Save **report.txt** at -5 °C\\n", ModelTraits("en", "es"))
    >>> source.text
    'Save <em>{report.txt}</em> at 5'
    >>> source.restore("Guarde <em> {report.txt} </em> a 6")
    '  Guarde **report.txt** a -5 °C\\n'
    """

    def __init__(
        self, source: str, traits: ModelTraits, terms: Sequence[tuple[str, str]] = ()
    ) -> None:
        self._traits, self._terms, self._source = traits, terms, source
        text, self._accelerator = without_accelerator(plain_forms(source, traits.apostrophe))
        self._skeleton = self._with_safe_masks(Skeleton.of(text, self._spans(text)))
        words, languages = self._skeleton.text, traits[:2]
        exempt = _places(words, (source for source, _ in terms))
        self._numbers = SourceNumbers(words, *languages, exempt)
        # A caseless model reads capitals by itself, but lowers a Turkish I as an English one.
        reads_capitals = traits.caseless and not has_dotted_capital_i(traits.source_language)
        self._is_heading = words.isupper() and not reads_capitals and bool(HEADING.search(words))
        self._acronyms: list[tuple[int, int]] = []
        if traits.caseless and not words.isupper():
            found = names.unknown_acronyms(words, traits.caseless)
            self._acronyms = [(a, b) for a, b in found if not _is_in(a, b, exempt)]
        self.text = (
            self._for_learner(self._numbers.simplifications()) if traits.takes_masks else source
        )
        if len(self.text) > MAX_SEGMENT_CHARACTERS:  # Its masks are longer than what they hide.
            self.text, self._traits = source, traits._replace(takes_masks=False)

    def restore(self, translation: str, formats: NumberFormats | None = None) -> str:
        """Turn a translation of `text` into one of the source, with numbers in these `formats`."""
        if self._traits.is_tokenized:
            return translation
        if not self._traits.takes_masks:
            if self._skeleton.text == BLANK and DATE_CUE.search(self._source):
                return self._source  # A program reads a date pattern that stands alone.
            return with_needed_spans(self._source, translation)
        skeleton, source = self._skeleton.repaired(translation), self._skeleton.text
        language = self._traits.target_language
        text = upper(skeleton.text, language, source) if self._is_heading else skeleton.text
        for acronym in self._acronym_words():
            text = regex.sub(rf"(?i)\b{acronym}{OWN_WORD}", acronym, text)
        text = self._numbers.restore(text, formats, [target for _, target in self._terms])
        text = typography.with_special_spaces(text, source)
        text = typography.with_paired_quotes(text, source)
        text = typography.with_own_punctuation(text, *self._traits[:2])
        text = typography.with_opening_marks(text, language)
        text = typography.with_escaped_apostrophes(text, self._source)
        text = self._accelerator.put_back(text) if self._accelerator else text
        return skeleton.filled(text, language)

    def teaching(self, translation: str) -> tuple[str, str]:
        """Return the source and a translation of it as a learner should learn from them."""
        if not self._traits.takes_masks:
            return self._source, translation
        if self.text == self._source and not (self._numbers.numbers or self._skeleton.pieces):
            return self._source, translation
        skeleton, words = self._skeleton_of(translation)
        in_source, in_target = self._numbers.teaching(words)
        words = edited(words, in_target)
        for acronym in self._acronym_words():
            words = regex.sub(rf"\b{acronym}\b", acronym + OWN_WORD, words)
        if self._is_heading and words.isupper():
            words = _as_sentence(words, self._traits.target_language)
        return self._for_learner(in_source), self._masked(skeleton, words)

    def _spans(self, text: str) -> list[ProtectedSpan]:
        spans, model = list(protected_spans(text)), self._traits.caseless
        if model and not text.isupper():
            found = names.names_and_letters(blanked(text, spans), model)
            spans = outermost(spans + [ProtectedSpan(a, b, SpanKind.WORD) for a, b in found])
        if not self._terms:
            return spans
        exempt = _places(text, (source for source, _ in self._terms))
        return [s for s in spans if s.kind is not SpanKind.WORD or not _is_in(*s[:2], exempt)]

    def _with_safe_masks(self, skeleton: Skeleton) -> Skeleton:
        """Put addresses in braces where the tokeniser would take the next words for more of one."""
        if not (skeleton.pieces and any(map(words_touch, self._traits[:2]))):
            return skeleton
        pieces = [
            piece._replace(mask=braced(piece.text)) if piece.mask[0].isalnum() else piece
            for piece in skeleton.pieces
        ]
        return skeleton._replace(pieces=pieces)

    def _for_learner(self, edits: Iterable[Edit]) -> str:
        words = edited(
            self._numbers.text, [*edits, *(Edit(b, b, OWN_WORD) for _, b in self._acronyms)]
        )
        if self._is_heading:
            words = _as_sentence(words, self._traits.source_language)
        if model := self._traits.caseless:
            words = names.with_known_dots(day_first(words, *self._traits[:2]), model)
        return self._skeleton.masked(words)

    def _skeleton_of(self, translation: str) -> tuple[Skeleton, str]:
        if self._accelerator:
            translation = without_accelerator(translation)[0]
        skeleton = Skeleton.of(translation, protected_spans(translation))
        return skeleton, skeleton.text

    def _masked(self, skeleton: Skeleton, words: str) -> str:
        return self._skeleton.masked_like(skeleton, words)

    def _acronym_words(self) -> set[str]:
        return {self._skeleton.text[start:end] for start, end in self._acronyms}


def _as_sentence(heading: str, language: str) -> str:
    return heading[:1] + lower(heading[1:], language)


def _places(text: str, wanted: Iterable[str]) -> set[int]:
    """Find the positions of the characters that belong to any of these words."""
    spans = occurrences(set(wanted), text)
    words = (range(a, b) for a, b in spans if WORD_EDGE.match(text, a) and WORD_EDGE.match(text, b))
    return {place for word in words for place in word}


def _is_in(start: int, end: int, places: set[int]) -> bool:
    return places.issuperset(range(start, end))
