"""Infers terms from a post-edit's edits, and from what people did with the same words before."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from itertools import islice, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import ratio

from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.memory.history import Correction, HistoryEntry
from onlinemt.terms.edits import COGNATE_RATIO, Align, ComparedText, EditedSegment, WordEdit
from onlinemt.terms.termbase import Termbase
from onlinemt.text.tokens import Sentence

# These are set by hand, from reading the terms of development text. They count content words.
MOST_CHANGED = 8  # A post-edit that takes out more is a rewriting, and its edits are chance.
FEW_CHANGED = 3  # Among so many, a corrected noun is clear.
SHORT_SOURCE = 5  # In such a sentence a noun can be told by its article, whatever else changed.
MOST_TERM_WORDS = 6
MOST_WORDS_ADDED = 2  # As in "virtual voice assistant" for "assistant".
AGREEING_TOKENS = 3  # So many articles and adjectives may change to agree with a new noun.
# Evidence comes from a history's latest entries: from the latest few that have a term's source,
# of which a share must have its wording, and from the latest few post-edits.
ENTRIES_READ, FEW_ENTRIES, LEAST_AGREEING = 1_000, 8, 0.75

# Yields the latest entries of other sources, from the last back. It may skip those without a word.
EarlierEntries = Callable[[str], Iterable[HistoryEntry]]


class Strength(Enum):
    """How plainly one post-edit shows that some words must translate each other."""

    DELIBERATE = auto()  # A noun was all that the translator changed. It is a term at once.
    CLEAR = auto()  # It is a term if earlier post-edits agree, or if it was made last time too.
    LIKELY = auto()  # It is clear, unless the latest post-edits have been rewritings.
    WEAK = auto()  # Earlier post-edits must agree, and it must have been made last time too.


class Finding(NamedTuple):
    source: range
    target: range  # In the post-edit.
    strength: Strength


def find_corrections(
    source: Sentence,
    shown: Sentence,
    post_edit: Sentence,
    termbase: Termbase,
    align: Align,
    earlier: EarlierEntries,
) -> tuple[Correction, ...]:
    """Find the wordings that a post-edit put right. Those with enough evidence are certain.

    No correction of a given term is certain.
    """
    fits = all(0 < len(each.words) <= MAX_PIECE_WORDS for each in (source, shown, post_edit))
    old, new = (ComparedText(each, termbase.target_morphology) for each in (shown, post_edit))
    gone = {old.words[k] for k in old.content}.difference(new.words)
    if not fits or old.words == new.words or len(gone) > MOST_CHANGED:
        return ()
    text = ComparedText(source, termbase.source_morphology)
    terms = [match for match in termbase.look_up(source) if not match.term.is_forbidden]
    given = {k for match in terms if match.term.is_given for k in range(match.start, match.end)}
    # A term that the profile has keeps its capitals at the start of a sentence too.
    known = {range(m.start, m.end): m.source for m in terms if m.source == m.term.source}
    found: dict[str, Correction] = {}
    segment = EditedSegment(text, old, new, terms, align)
    for here, there, strength in (f for f in _findings(segment) if _can_be_term(segment, f)):
        if strength is Strength.CLEAR and not segment.is_vouched_for(here, there):
            strength = Strength.LIKELY
        elif strength is Strength.DELIBERATE and new.words == text.words:
            strength = Strength.CLEAR  # The segment may only have been left untranslated.
        pair = known.get(here) or text.written(here), new.written(there)
        is_certain = given.isdisjoint(here) and _is_earned(*pair, strength, earlier)
        found.setdefault(pair[0], Correction(*pair, is_certain))
    return tuple(found.values())


def _is_earned(source: str, target: str, strength: Strength, earlier: EarlierEntries) -> bool:
    """Weigh a correction against the source's earlier translations, edited or left alone."""
    if strength is Strength.DELIBERATE:
        return True
    candidates, source, target = (
        earlier(max(source.split(), key=len)),
        source.lower(),
        target.lower(),
    )
    having = (e for e in candidates if source in e.source.lower() and not e.action)
    uses = list(islice((e for e in having if _has_word(e.source.lower(), source)), FEW_ENTRIES))
    do_agree = sum(target in each.post_edit.lower() for each in uses) >= LEAST_AGREEING * len(uses)
    last = {(c.source.lower(), c.target.lower()) for use in uses[:1] for c in use.corrections}
    if strength is Strength.WEAK or (strength is Strength.LIKELY and _were_rewritten(earlier)):
        return do_agree and (source, target) in last
    return do_agree or (source, target) in last


def _has_word(text: str, word: str) -> bool:
    """Return whether `word` is in `text` with no Latin letter beside it."""
    gaps = pairwise(text.split(word))
    return any(not ("a" <= before[-1:] <= "z" or "a" <= after[:1] <= "z") for before, after in gaps)


def _were_rewritten(earlier: EarlierEntries) -> bool:
    """Return whether the latest post-edits differ in many words, as a corpus's references do."""
    pairs = ((e.suggestion.split(), e.post_edit.split()) for e in earlier("") if e.suggestion)
    edits = [Levenshtein.distance(*pair) for pair in islice(pairs, FEW_ENTRIES)]
    return sum(edits) > FEW_CHANGED * len(edits)


def _findings(segment: EditedSegment) -> Iterator[Finding]:
    """Yield the edits that are a pair as they stand, and then the nouns inside the other edits.

    An untranslated noun is also found inside a longer pair, lest it be learned with an adjective.
    """
    widened = ((edit, segment.widened(edit)) for edit in segment.edits)
    traced = (each for each in widened if each[1].new and segment.sources(each[1].old))
    whole = [found for each in traced if (found := Rewording(segment, *each).find())]
    yield from whole
    for head in sorted(segment.phrases.keys() - segment.sources(segment.kept.values())):
        around = [found.source for found in whole if head in found.source]
        is_open = not around or (len(around[0]) > 1 and segment.is_copied(head))
        if is_open and (found := NounFinder(segment, head).find()):
            yield found._replace(strength=Strength.WEAK) if around else found


def _can_be_term(segment: EditedSegment, found: Finding) -> bool:
    """Return whether a pair is a few words, with the same numbers and no half of a negation.

    Where "missing" became "not installed", it must not be learned as "installed".
    """
    sides = (segment.source, found.source), (segment.new, found.target)
    numbers = [[t.words[k] for k in span if re.search(r"\d", t.words[k])] for t, span in sides]
    texts = segment.source, segment.new, segment.old
    here, there, shown = (text.language.negations(text.words) for text in texts)
    if any(n.start in found.source for n in here):  # As in "unnecessary", whatever was shown.
        here, shown = [], []
    start = (found.source if here else found.target).start
    is_negated = any(each.start < start < each.stop for each in here or there)
    is_new_negation = bool(here) != bool(there) and not (there and len(there) == len(shown))
    is_copy = len({text.written(span).lower() for text, span in sides}) == 1
    return (
        not (is_copy and segment.source.is_quoted(found.source))  # It names a key or an argument.
        and all(t.has_only_words(s) and len(t.content_in(s)) <= MOST_TERM_WORDS for t, s in sides)
        and len(segment.source.written(found.source)) > 1
        and numbers[0] == numbers[1]
        and all(map(str.isdigit, numbers[0]))  # A code is no term.
        and not (is_negated and is_new_negation)
    )


class Rewording:
    """One edit with its source words, which is a pair if it rewords them and nothing beside."""

    def __init__(self, segment: EditedSegment, edit: WordEdit, widened: WordEdit) -> None:
        self._segment, self._edit, self._has_kept_words = segment, edit, widened != edit
        old, new, self._language = segment.old, segment.new, segment.new.language
        self._source = segment.source.span(segment.sources(widened.old))
        self._new = new.span(widened.new)
        kept = (k for j, k in segment.kept.items() if j in self._new)
        self._old = old.span([*widened.old, *kept])
        self._growth = len(new.content_in(self._new)) - len(widened.old)
        self._others = Levenshtein.distance(old.without(self._old), new.without(self._new))
        self._is_alone = len(segment.edits) == 1
        after = old.word(self._old.stop), new.word(self._new.stop)
        self._has_same_end = self._language.is_inflection(*after)

    def find(self) -> Finding | None:
        is_pair = self._has_same_start() and self._has_no_neighbour() and self._is_traced()
        strength = self._strength() if is_pair else None
        return strength and Finding(self._source, self._new, strength)

    def _strength(self) -> Strength | None:
        segment, here, source = self._segment, self._source, self._segment.source
        heads = [head for head in segment.phrases if head in here]
        rest = {source.words[k] for k in here if all(k not in segment.phrases[h] for h in heads)}
        is_alone = self._is_alone and self._others <= AGREEING_TOKENS
        is_novel = not self._has_kept_words and self._is_novel()
        if any(here.start in p and here[-1] in p for p in segment.phrases.values()) and is_novel:
            return Strength.DELIBERATE  # It may be any word of the noun phrase.
        if not heads or not rest <= source.language.prepositions:
            is_clause = len(self._edit.new) > 1 and any(map(segment.has_article, heads))
            may_be_noun = is_alone and not source.language.knows_nouns
            return Strength.CLEAR if (may_be_noun or is_novel) and not is_clause else None
        is_closed = all((k.source in here) == (k.target in self._new) for k in segment.links)
        is_plain = is_closed and self._has_shape_of_term()
        if is_alone and (is_plain or (self._has_same_end and not self._has_kept_words)):
            return Strength.CLEAR if self._is_idiom() else Strength.DELIBERATE
        if is_closed and len(heads) == 1 and not self._is_idiom():
            if is_plain and self._is_clear():
                return Strength.CLEAR
            if self._has_same_end and not self._has_kept_words:
                return Strength.LIKELY
        return Strength.WEAK if is_plain else None

    def _has_same_start(self) -> bool:
        """Return whether the new words follow what the old ones did, but for an article.

        Otherwise the phrase was recast, as "en sesión cerrada" is in "a puerta cerrada".
        """
        is_determiner = self._language.is_determiner
        gaps = self._segment.old.gap_before(self._old), self._segment.new.gap_before(self._new)
        old, new = ([word for word in gap if not is_determiner(word)] for gap in gaps)
        # A preposition may be part of one of the articles, as in "del" and "de la".
        have_articles = all(gap and is_determiner(gap[-1]) for gap in gaps)
        return old[-1:] == new[-1:] or (have_articles and abs(len(old) - len(new)) <= 1)

    def _has_no_neighbour(self) -> bool:
        """Return whether the wording is free of verbs, and of words that the suggestion dropped."""
        segment, old, new = self._segment, self._segment.old, self._segment.new
        words, language = [new.words[j] for j in self._new], self._language
        is_exact = self._is_alone and self._has_same_end and self._growth <= MOST_WORDS_ADDED
        if (self._has_kept_words and not is_exact) or language.before_verbs.intersection(words):
            return False
        if self._growth <= 0:
            return True
        dropped = set(segment.source.content) - segment.sources(old.content)
        is_short = len(old.content) < len(segment.source.content)
        beside = [self._source.stop] + [self._source.start - 1] * self._has_kept_words
        if not self._has_same_end or (is_short and dropped.intersection(beside)):
            return False
        if language.data.capital_nouns:
            return new.written(self._new[-1:])[0].isupper()
        # An article may show that a verb was put in, as in "pasar a la acción" for "actuación".
        is_last_old = ratio(old.words[self._old[-1]], words[-1]) >= COGNATE_RATIO
        return not (any(map(language.is_determiner, words)) and (is_last_old or self._others))

    def _is_traced(self) -> bool:
        """Return whether the old words translate all of the source words, and no others."""
        segment, content_in = self._segment, self._segment.source.content_in
        inside, words = segment.old.content_in(self._old), set(content_in(self._source))
        outside = segment.sources(k for k in segment.old.content if k not in self._old)
        # The new words may hold the rest of a noun phrase, above all in a compound.
        if self._language.data.compounds or not self._is_alone:
            whole = (content_in(each) for each in segment.phrases.values() if max(words) in each)
            if set().union(*whole) - words - outside.intersection(k.source for k in segment.links):
                return False
        # An aligner may miss a word, as in "aguas subterráneas", or link a far one by mistake.
        is_pure = self._others == 0 and self._language.data.head_first
        spare = is_pure and len(self._old) == len(inside)
        are_linked = all(segment.sources([k]) for k in inside) or len(inside) <= len(words) + spare
        is_apart = is_pure or outside.isdisjoint(words)
        return are_linked and is_apart and segment.sources(inside) <= words

    def _has_shape_of_term(self) -> bool:
        """Return whether the wording is hardly longer than its source, and joined as nouns are."""
        source, new = self._segment.source, self._segment.new
        joints = {new.words[j] for j in self._new if j not in new.content} - {"-"}
        surplus = len(new.content_in(self._new)) - len(source.content_in(self._source))
        most = MOST_WORDS_ADDED if self._is_alone else self._language.data.head_first
        return joints <= self._language.noun_links and surplus <= most

    def _is_clear(self) -> bool:
        """Return whether, among few changes, the wording is a whole noun like the source's."""
        segment, here, there, new = self._segment, self._source, self._new, self._segment.new
        noun, words = self._language.head(there), new.content_in(there)
        if self._language.data.capital_nouns:
            is_noun = new.written(range(noun, noun + 1))[0].isupper()
        else:
            is_plural = segment.source.words[here[-1]].endswith("s")
            is_noun = is_plural == new.words[noun].endswith(("s", "x"))
            is_noun &= there.start - 1 not in new.content
        has_stray_word = len(there) == len(words) > len(segment.source.content_in(here))
        is_whole = not has_stray_word and (self._has_same_end or there.stop not in new.content)
        changed = max(sum(map(len, side)) for side in zip(*segment.edits, strict=True))
        most = SHORT_SOURCE if segment.is_copied(here[-1]) else FEW_CHANGED
        return is_noun and is_whole and changed <= most

    def _is_novel(self) -> bool:
        """Return whether the only change gives a verb or adjective a wording that the model lacked.

        The model's own wordings vary from sentence to sentence, as do the forms of one word and
        the verb that opens a command.
        """
        segment, (old, new) = self._segment, self._edit
        pairs = ((segment.old.words[k], segment.new.words[j]) for k in old for j in new)
        is_known = any(k.source in self._source and k.target in new for k in segment.links)
        is_other = not is_known and all(ratio(*p) < COGNATE_RATIO for p in pairs)
        return is_other and self._others == 0 and (self._source.start > 0 or not segment.kept)

    def _is_idiom(self) -> bool:
        """Return whether the source is a bare noun between prepositions, as in "in view of"."""
        source, start = self._segment.source, self._source.start
        is_framed = {source.word(start - 1), source.word(start + 1)} <= source.language.prepositions
        is_singular = not source.words[start].endswith("s")
        return is_framed and is_singular and not self._segment.is_copied(start)


class NounFinder:
    """Finds a source noun's new wording where its neighbours were changed with it.

    In "La junta gotea" for "The gasket leaks", the model may know neither word. The noun's is the
    one after the article, and takes along only words that no other source word can claim.
    """

    def __init__(self, segment: EditedSegment, head: int) -> None:
        self._segment, self._head, self._phrase = segment, head, segment.phrases[head]
        source, new = segment.source, segment.new
        linked, explained = ({link[side] for link in segment.links} for side in (0, 1))
        # The content words of each side that nothing is known to translate.
        self._open = [i for i in source.content if i not in linked]
        self._free = [j for j in new.content if j not in explained and j not in segment.kept]

    def find(self) -> Finding | None:
        segment, head, free = self._segment, self._head, self._free
        source, new = segment.source, segment.new
        heads, nouns = self._rivals()
        if not nouns or head not in segment.sources(segment.old.content):
            return None
        scale = len(new.words) / len(source.words)
        first = min(nouns, key=lambda j: abs(head * scale - j))
        if min(heads, key=lambda i: abs(i * scale - first)) != head or first in segment.kept:
            return None
        first, last = self._wording(first)
        rest = [j for j in free if not first <= j <= last]
        may_go_on = last + 1 in rest and (last + 2 in rest or len(rest) >= len(self._open))
        is_short, is_open = len(source.content) <= SHORT_SOURCE, head in self._open
        is_clear = (
            is_short
            and len(nouns) == len(heads)
            and len(self._phrase) == 1
            and segment.has_article(head)
            and (segment.is_copied(head) or not is_open or len(self._open) == len(free))
            and self._stands_as_noun(first)
            and not may_go_on
        )
        strength = Strength.CLEAR if is_clear else Strength.WEAK
        # What follows an untranslated word and has no known link is seldom its phrase's noun.
        copied = list(filter(segment.is_copied, self._phrase)) if is_short and is_open else []
        return Finding(source.span(copied[-1:] or [head]), new.span([first, last]), strength)

    def _rivals(self) -> tuple[list[int], list[int]]:
        """Return the source's nouns and the post-edit's words that compete for each other."""
        segment, head = self._segment, self._head
        if head not in self._open:
            return [head], sorted({link.target for link in segment.links if link.source == head})
        if segment.has_article(head):
            heads = [i for i in self._open if i in segment.phrases and segment.has_article(i)]
            return heads, list(filter(self._stands_as_noun, self._free))
        own = (edit.new for edit in segment.edits if head in segment.sources(edit.old))
        words = [j for each in own for j in each if j in self._free and segment.is_copied(head)]
        return [head], words[:1] if len(self._phrase) > 1 else words

    def _stands_as_noun(self, j: int) -> bool:
        """Return whether a word follows an article, or an article and a known adjective."""
        segment, new = self._segment, self._segment.new
        if new.language.data.capital_nouns:
            return j > 0 and new.sentence.forms[j].istitle()
        has_adjective = j - 1 in new.content and j - 1 not in self._free
        nouns = {link.target for link in segment.links if link.source in segment.phrases}
        return new.language.is_determiner(new.word(j - 1 - has_adjective)) and j - 1 not in nouns

    def _wording(self, j: int) -> tuple[int, int]:
        """Return the first and the last position of the wording that has word `j`."""
        new, phrase, free = self._segment.new, self._phrase, self._free
        others, links = [i for i in self._open if i != self._head], new.language.noun_links
        if j - 2 in free and new.word(j - 1) in links:
            return j - 2, j
        if j + 1 in free and set(others).isdisjoint(phrase):
            is_last = all(i < phrase.start for i in others)
            return j, j + (is_last or new.word(j + 2) in new.language.before_verbs)
        is_subject = phrase == range(1, 2) and phrase.stop in self._segment.source.content
        is_spare = j + 2 in free and (is_subject or len(free) > len(self._open))
        return j, j + 2 * (is_spare and new.word(j + 1) in links)
