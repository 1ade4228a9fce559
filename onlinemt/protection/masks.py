"""A text with its protected spans taken out, and the masks that stand for them."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import regex

from onlinemt.protection.spans import BLANK, ProtectedSpan, SpanKind
from onlinemt.text.edits import Edit, Insertions, edited, share_before
from onlinemt.text.tokens import CODE, TAG, tokenize

# In a skeleton a line feed holds the place of a break, and `BLANK` that of any other span.
HOLE = regex.compile(f"[{BLANK}\n]")
T = TypeVar("T")
SPACES = regex.compile("  +")  # Those of the source are among its pieces.
MARKS = (SpanKind.OPENING, SpanKind.CLOSING)
LONGEST_MASK = 60  # The tokeniser takes a placeholder of up to 80 characters.
# What a learner may have made of a mask, or copied from another segment.
FOREIGN = regex.compile(
    r"</?[A-Za-z\d][^<>\n]{0,500}>|\{[^{}\s]{0,80}\}|%(?<!\d%)(?:\(\w+\))?[sd]\b|\n"
)
# A break that only wraps a sentence has a mask at which no engine starts another.
WITHIN_SENTENCE, WRAP = regex.compile(r"(?<=[\p{L},]) *+(?:\r?\n)? *+\p{Ll}"), "<br/>"
BLOCK = regex.compile(r"(?i)<br\b|(?<=[>.?!:] ?)<")  # A tag after which a sentence may start.
ALONE = regex.compile(
    r"(?!(?<=\w)\w|(?<=\{)|\})"
)  # At the edge of a text that is no part of a word.
FIRST_LETTER = regex.compile(rf"[^\w{BLANK}\n]*+(\w)?")


class Piece(NamedTuple):
    """A protected span, with what is needed to put it back."""

    text: str
    kind: SpanKind
    mask: str  # What a learner sees: one token, which the tokeniser takes for a slot.
    share: float = 0.0  # Where it lies in its text, from 0 to 1.
    before: str = ""  # The characters next to it.
    after: str = ""
    opens_capital: bool = False  # Whether it starts a line or a sentence that has a capital.

    @property
    def hole(self) -> str:
        return "\n" if self.kind is SpanKind.BREAK else BLANK


class Skeleton(NamedTuple):
    """The words of a text, with a hole for each piece. The spans at its edges need no holes."""

    prefix: str
    text: str
    suffix: str
    pieces: list[Piece]

    @classmethod
    def of(cls, text: str, spans: Sequence[ProtectedSpan]) -> "Skeleton":
        if not spans:
            return cls("", text, "", [])
        start, end, inner = _edges(text, spans)
        pieces = [_piece(text, span) for span in inner]
        holes = (
            Edit(a - start, b - start, p.hole) for (a, b, _), p in zip(inner, pieces, strict=True)
        )
        return cls(text[:start], edited(text[start:end], holes), text[end:], pieces)

    def masked(self, text: str) -> str:
        """`text` has this skeleton's holes, which get their masks."""
        return _filled(text, (piece.mask for piece in self.pieces))

    def masked_like(self, other: "Skeleton", text: str) -> str:
        """`text` has another's holes. Its pieces that are also these take their masks."""
        waiting = _queues((piece.text.strip(), piece) for piece in self.pieces)
        keys = ((piece, waiting[piece.text.strip()]) for piece in other.pieces)
        masked = _filled(text, (own.popleft().mask if own else piece.text for piece, own in keys))
        # Whether a span is found may depend on what a translation puts next to it.
        left = [key for key, own in waiting.items() if own and own[0].mask != key and len(key) > 1]
        edits = [
            Edit(start, end, waiting[masked[start:end]].popleft().mask)
            for start, end in occurrences(left, masked)
            if waiting[masked[start:end]]
            and ALONE.match(masked, start)
            and ALONE.match(masked, end)
        ]
        return edited(masked, edits)

    def unmasked(self, translation: str) -> "Skeleton":
        """A learner's translation with a hole for each piece exactly once, whatever it wrote."""
        text = translation.replace(BLANK, "").strip()
        if not self.pieces and not FOREIGN.search(text):
            return self._replace(text=text)
        placed, lost = self._placed(text)
        if lost:
            insertions = Insertions(text, [edit[:2] for edit, _ in placed])
            placed += [(insertions.at(self.pieces[k].share, BLANK), k) for k in lost]
        placed.sort(key=lambda each: each[0][:2])
        pieces = self._in_order([k for _, k in placed if k is not None])
        holes = iter(piece.hole for piece in pieces)
        edits = (
            edit if k is None else edit._replace(text=_hole_in(edit.text, next(holes)))
            for edit, k in placed
        )
        return self._replace(text=_without_empty_pairs(edited(text, edits), pieces), pieces=pieces)

    def filled(self, text: str) -> str:
        """`text` has this skeleton's holes, which get their pieces, spaced as in the source."""
        parts = HOLE.split(SPACES.sub(" ", text).strip(" "))
        for k, piece in enumerate(self.pieces):
            parts[k], parts[k + 1] = _spaced(parts[k], piece, parts[k + 1])
        wants_capital = False
        for k, piece in enumerate(self.pieces, 1):
            wants_capital = piece.opens_capital or (wants_capital and piece.kind in MARKS)
            if wants_capital and (first := FIRST_LETTER.match(parts[k])) and first[1]:
                parts[k] = first[0][:-1] + first[1].title() + parts[k][first.end() :]
                wants_capital = False
        inner = (piece.text + part for piece, part in zip(self.pieces, parts[1:], strict=True))
        return self.prefix + parts[0] + "".join(inner) + self.suffix

    def _placed(self, text: str) -> tuple[list[tuple[Edit, int | None]], deque[int]]:
        """The masks in `text`, each with its piece or with none, and the pieces that have no mask.

        A foreign mask stands for a lost piece if it starts as that one's does.
        """
        waiting = _queues((piece.mask, k) for k, piece in enumerate(self.pieces))
        spans = [*occurrences(waiting, text), *(found.span() for found in FOREIGN.finditer(text))]
        placed: list[tuple[Edit, int | None]] = []
        foreign, done = [], 0
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if start < done:
                continue
            mask, done = text[start:end], end
            if queue := waiting.get(mask):
                placed.append((Edit(start, end, ""), queue.popleft()))
            elif mask not in self.text or mask == "\n":
                foreign.append(Edit(start, end, " " * (mask == "\n")))
        lost = deque(sorted(k for queue in waiting.values() for k in queue))
        for edit in foreign:
            is_new = text[edit.start : edit.end] not in waiting
            if lost and is_new and self.pieces[lost[0]].mask[0] == text[edit.start]:
                placed.append((edit, lost.popleft()))
            else:
                has_space = text[edit.start - 1 : edit.start] == " "
                placed.append((edit._replace(start=edit.start - has_space), None))
        return placed, lost

    def _in_order(self, order: list[int]) -> list[Piece]:
        """Words may move, and so may whole pairs of marks. Else the source's order is imposed."""
        kinds = [piece.kind for piece in self.pieces]
        fixed = [k for k in order if kinds[k] in (SpanKind.BREAK, SpanKind.ARGUMENT)]
        if fixed != sorted(fixed) or _pairs(order, kinds) != _pairs(sorted(order), kinds):
            ordered = (k for k, kind in enumerate(kinds) if kind is not SpanKind.WORD)
            order = [k if kinds[k] is SpanKind.WORD else next(ordered) for k in order]
        return [self.pieces[k] for k in order]


def _edges(text: str, spans: Sequence[ProtectedSpan]) -> tuple[int, int, list[ProtectedSpan]]:
    """The span without the breaks at the edges or a pair of marks around all, and what it holds."""
    start, end, inner = 0, len(text), list(spans)
    if inner[0].start == start and inner[0].kind is SpanKind.BREAK:
        start = inner.pop(0).end
    if inner and inner[-1].end == end and inner[-1].kind is SpanKind.BREAK:
        end = inner.pop().start
    is_wrapped = len(inner) > 1 and (inner[0].start, inner[-1].end) == (start, end)
    if is_wrapped and (0, len(inner) - 1) in _pairs(range(len(inner)), [s.kind for s in inner]):
        start, end = inner.pop(0).end, inner.pop().start
    words = text[start:end]
    first, last = end - len(words.lstrip()), start + len(words.rstrip())
    if inner:
        return min(first, inner[0].start), max(last, inner[-1].end), inner
    return first, max(first, last), inner


def _piece(text: str, span: ProtectedSpan) -> Piece:
    start, end, kind = span
    written, first = text[start:end], FIRST_LETTER.match(text, end)
    starts_block = (
        kind in (SpanKind.OPENING, SpanKind.ARGUMENT) and BLOCK.match(text, start) is not None
    )
    is_wrap = kind is SpanKind.BREAK and WITHIN_SENTENCE.match(text, start) is not None
    return Piece(
        written,
        kind,
        WRAP if is_wrap else _mask(written, kind),
        share_before(start, end, text),
        before=text[max(0, start - 1) : start],
        after=text[end : end + 1],
        opens_capital=(kind is SpanKind.BREAK or starts_block)
        and bool(first and first[1] and first[1].isupper()),
    )


def _mask(text: str, kind: SpanKind) -> str:
    """What the tokeniser takes for the right slot anyway is its own mask."""
    if kind is SpanKind.BREAK:
        return "\n"
    words, forms = tokenize(text)
    is_slot = words == [TAG] or (words == [CODE] and kind is SpanKind.WORD)
    if is_slot and forms == [text] and "\n" not in text and (" " not in text or words == [TAG]):
        return text
    if kind is SpanKind.WORD:
        return "{" + (regex.sub(r"[^\w.$/\-]+", "_", text)[:LONGEST_MASK].strip("_") or "_") + "}"
    if kind is SpanKind.ARGUMENT:
        return "%d" if text == "#" else "%s"
    return "<em>" if kind is SpanKind.OPENING else "</em>"


def _pairs(order: Iterable[int], kinds: Sequence[SpanKind]) -> set[tuple[int, int]]:
    """Which opening mark each closing one ends, if the pieces come in this order."""
    opened, pairs = [-1], set()
    for k in order:
        if kinds[k] is SpanKind.OPENING:
            opened.append(k)
        elif kinds[k] is SpanKind.CLOSING:
            pairs.add((opened.pop() if len(opened) > 1 else -1, k))
    return pairs


def _without_empty_pairs(text: str, pieces: list[Piece]) -> str:
    """A pair of marks that has lost its words takes the nearest one."""
    parts = HOLE.split(text.strip(" "))
    for k, (first, second) in enumerate(pairwise(pieces), 1):
        if (first.kind, second.kind) == MARKS and first.after.isalpha() and not parts[k].strip():
            parts[k - 1 : k + 2] = _with_a_word(parts[k - 1], parts[k + 1])
    return parts[0] + "".join(p.hole + part for p, part in zip(pieces, parts[1:], strict=True))


def _with_a_word(before: str, after: str) -> list[str]:
    """The texts before, inside and after an empty pair of marks."""
    if found := regex.match(r" ?(\p{L}+)", after):
        return [before, found[1], after[found.end() :]]
    if found := regex.match(r"(?r)(\p{L}+) ?", before):
        return [before[: found.start()], found[1], after]
    return [before, "", after]


def _spaced(left: str, piece: Piece, right: str) -> tuple[str, str]:
    """The texts on both sides of a piece. A mark clings to its words as it does in the source."""
    is_break, before, after = piece.kind is SpanKind.BREAK, piece.before, piece.after
    if is_break or piece.kind is SpanKind.CLOSING:
        left = left.rstrip(" ") + " " * (before == " ")
    elif before.isspace() and _is_spaced_letter(left[-1:]):
        left += " "
    if is_break or piece.kind is SpanKind.OPENING:
        right = " " * (after == " ") + right.lstrip(" ")
    elif after.isspace() and _is_spaced_letter(right[:1]):
        right = f" {right}"
    return left, right


def _is_spaced_letter(character: str) -> bool:
    return character.isdigit() or character.lower() != character.upper()


def _filled(text: str, fillings: Iterator[str]) -> str:
    return HOLE.sub(lambda _: next(fillings), text)


def _hole_in(inserted: str, hole: str) -> str:
    return inserted.replace(BLANK, hole) if BLANK in inserted else hole


def _queues(items: Iterable[tuple[str, T]]) -> defaultdict[str, deque[T]]:
    queues: defaultdict[str, deque[T]] = defaultdict(deque)
    for key, item in items:
        queues[key].append(item)
    return queues


def occurrences(wanted: Iterable[str], text: str) -> Iterator[tuple[int, int]]:
    """Much quicker than compiling a pattern for each source."""
    for each in wanted:
        end = 0
        while (start := text.find(each, end)) >= 0:
            yield start, (end := start + len(each))
