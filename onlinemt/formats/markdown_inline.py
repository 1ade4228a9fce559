"""Finds the marks inside a paragraph of Markdown, and keeps them working in its translation."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import msgspec
import regex
from markdown_it import MarkdownIt
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from onlinemt.errors import InputError
from onlinemt.protection.spans import BLANK, SpanKind, blanked, protected_spans
from onlinemt.text.edits import Edit, edited
from onlinemt.text.numbered_tags import NUMBERED_TAG, check_tags, unused_numbers

WORD, OPENING, CLOSING, BREAK = SpanKind.WORD, SpanKind.OPENING, SpanKind.CLOSING, SpanKind.BREAK
SUSPECT = re.compile(r"[\\`*_~\[<&${=^+%]")  # A text without these has no marks.
_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
# What sites add to CommonMark. The parser's plugins lack most of it, and tell no positions.
# No pattern reads past the start of its next match, so that the time stays linear.
EXTENSIONS = regex.compile(
    rf"""(?=[!\[^=~\\{{<+%])(?:
        (?P<opening>\[\[[^\[\]|]++\|)[^\[\]|]++(?P<closing>\]\])        # A wiki link with a title.
      | !?\[\[[^\[\]]++\]\](?!\() | \[\^[^\[\]\s]++\]                   # One without; a footnote.
      | \[(?=[^\[\]]*?(?<=[\[\s;\-])@\w)[^\[\]]++\]                     # Pandoc's citation,
      | (?P<opening>\^\[)[^\[\]]++(?P<closing>\])                       # inline footnote,
      | (?P<opening>\[)[^\[\]]++(?P<closing>\]{_BRACES})                # and span.
      | (?P<opening>==|\^\^)(?=[^\s=^])(?:(?!==|\^\^).)++(?<=\S)(?P<closing>(?P=opening))
      | (?:\^[^\s^]{{1,20}}\^ | ~[^\s~]{{1,20}}~)(?:[A-Z]{{1,3}}\b)?      # An index, as in H~2~O.
      | \+\+[\w+\-]{{1,40}}\+\+                                         # Keys.
      | \\\((?:\w|(?=(?:(?!\\[()]).)*?[\\^_=+<>](?![()]))(?:(?!\\[()]).)++)\\\)  # TeX,
      | \\\[(?=(?:(?!\\[\[\]]).)*?[\\^_=+<>](?![\[\]]))(?:(?!\\[\[\]]).)++\\\]   # unlike \(words\).
      | (?P<edge>%%(?:(?!%%).)++%%                                      # Obsidian's comment and id,
          | (?<=\s)(?:\^[\w\-]++|\{{\s?[\#.:][^{{}}]*+\}})\Z)            # and a block's attributes.
      | {_BRACES} | </?[A-Z](?:[^<>{{}}]|{_BRACES})*+>                   # Templates, and JSX.
    )""",
    regex.VERBOSE,
)
DELIMITERS = {"emphasis": 1, "strikethrough": 2}  # The characters in each token of these rules.
LITERAL = re.compile(r"`++|\\[^!-/:-@\[-`{-~]?")  # What the parser's rules pass over as text.
BEFORE_FOOTNOTE = re.compile(r"(?<=\S) (?=\[\^[^\[\]\s]++\])")  # Models space a tag as a word.
STRAY = re.compile(r"[*_~`=]|\]\(")  # What a mark that does not work leaves in the text.
# These keep a mark of emphasis from working, unless its other side has one of them too.
SPACE_OR_PUNCTUATION = regex.compile(r"\A\Z|[\s\p{P}\p{S}]")


class Mark(NamedTuple):
    """A piece of Markdown's syntax, with its place in a paragraph."""

    start: int
    end: int
    kind: SpanKind = WORD
    pair: int = -1  # What an opening and its closing have in common.
    replacement: str = ""  # How a translation writes the mark, if that differs.

    def shifted(self, offset: int) -> "Mark":
        return self._replace(start=self.start + offset, end=self.end + offset)


def _locating(name: str, rule: RuleFuncInlineType, state: StateInline, silent: bool) -> bool:
    """Run one of the parser's rules, and note where its marks are, which the parser does not."""
    start, env = state.pos, state.env
    if silent:
        return rule(state, silent)
    offset = env["offset"]
    env["offset"] += start + 2 if name == "image" else 0  # Its description is parsed by itself.
    is_match, env["offset"] = rule(state, silent), offset
    if not is_match:
        return False
    end, found = state.pos, []
    if width := DELIMITERS.get(name):
        starts = range(start + (end - start) % width, end, width)
        env["delimiters"] += zip(
            (offset + x for x in starts), state.tokens[-len(starts) :], strict=True
        )
    elif name in ("link", "image"):
        label_start = start + 1 + (name == "image")
        label_end = state.md.helpers.parseLinkLabel(state, label_start - 1)
        # A link that is found by its own text needs that text as its label, once it is translated.
        is_by_text = state.src[label_end:end] in ("]", "][]")
        closing = f"][{state.src[label_start:label_end]}]" if is_by_text else ""
        pair = offset + start
        found = [
            Mark(start, label_start, OPENING, pair),
            Mark(label_end, end, CLOSING, pair, closing),
        ]
    elif state.src.startswith("<!--", start):
        found = [Mark(start, end, BREAK)]
    elif not LITERAL.fullmatch(state.src, start, end):
        found = [Mark(start, end)]
    env["marks"] += [mark.shifted(offset) for mark in found]
    return True


def _inline_parser() -> MarkdownIt:
    # The parser reads a bracket once for each level. A badge, an image in a link, needs three.
    parser = MarkdownIt("commonmark", {"maxNesting": 6}).enable("strikethrough").disable("newline")
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.inline.ruler2.disable("fragments_join")
    ruler = parser.inline.ruler
    for name, rule in list(zip(ruler.get_active_rules(), ruler.getRules(), strict=True)):
        if name != "text":
            ruler.at(name, partial(_locating, name, rule))
    return parser


PARSER = _inline_parser()


def marks_of(text: str, references: dict[str, Any] | None = None) -> list[Mark]:
    """Find a paragraph's marks, from left to right. `references` are the links that a file defines.

    >>> text = "A *[b](c)* $x$"
    >>> [text[mark.start : mark.end] for mark in marks_of(text)]
    ['*', '[', '](c)', '*', '$x$']
    """
    if not SUSPECT.search(text):
        return []
    env: dict[str, Any] = {
        "references": references or {},
        "offset": 0,
        "marks": [],
        "delimiters": [],
    }
    PARSER.inline.parse(text, PARSER, env, [])
    marks = [*env["marks"], *_emphases(env["delimiters"])]
    rest = _without(text, [mark for mark in marks if text[mark.start] != "\\"])
    for found in EXTENSIONS.finditer(rest):
        (start, end), closing = found.span(), found.start("closing")
        if found["opening"]:
            marks.append(Mark(start, found.end("opening"), OPENING, pair=start))
            marks.append(Mark(closing, end, CLOSING, pair=start))
        else:
            marks.append(Mark(start, end, BREAK if found["edge"] else WORD))
    return outermost(marks, text)


def _emphases(delimiters: list[tuple[int, Token]]) -> Iterator[Mark]:
    """Yield the delimiters that the parser has paired. The token of `**` is its inner star."""
    unclosed = []
    for start, token in delimiters:
        width = len(token.markup)
        if token.nesting > 0:
            unclosed.append(start := start - (token.tag == "strong"))
            yield Mark(start, start + width, OPENING, start)
        elif token.nesting < 0:
            yield Mark(start, start + width, CLOSING, unclosed.pop())


def outermost(marks: list[Mark], text: str) -> list[Mark]:
    """Sort marks, drop those inside others, and join attributes such as `{.big}` to their mark."""
    kept: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
        last = kept[-1] if kept else Mark(-1, -1)
        is_attached = last.end == mark.start and mark.kind is WORD and text[mark.start] in "{`"
        if (
            is_attached
            and last.kind in (WORD, CLOSING)
            and text[last.end - 1] in "})]`"
            and not last.replacement
        ):
            kept[-1] = last._replace(end=mark.end)
        elif last.end <= mark.start:
            kept.append(mark)
    return kept


def _without(text: str, marks: list[Mark]) -> str:
    return edited(text, (Edit(x.start, x.end, BLANK * (x.end - x.start)) for x in marks))


class MarkdownRules(msgspec.Struct, frozen=True, tag="markdown", omit_defaults=True):
    """Turns a sentence's translation back into Markdown, in which the marks still work.

    >>> sentence = "**Note:** See $x$."
    >>> source, rules = tagged(sentence, marks_of(sentence))
    >>> rules.to_markdown("**注意：**请看$x$。")
    '**注意：** 请看$x$。'
    """

    tags: tuple[tuple[str, str], ...] = ()  # Each numbered tag, and the mark that it stands for.
    own_tags: str = ""  # What looks like a numbered tag, but is the sentence's own text.
    original: str = ""  # The sentence as the file has it, if it has any pair of marks.

    def check(self, translation: str) -> None:
        """Refuse a translation with wrong tags, or with marks that would be shown as text."""
        check_tags(translation, dict(self.tags), self.own_tags)
        if self._is_broken(self.to_markdown(translation)):
            raise InputError("its marks of Markdown would be shown as text")

    def to_markdown(self, translation: str) -> str:
        """Put the marks back, on one line: a second would lack its list's or quotation's marks."""
        tags, text = dict(self.tags), re.sub(r"\r\n?|\n", " ", translation.strip())
        text = NUMBERED_TAG.sub(lambda tag: tags.get(tag[0], tag[0]), text)
        text = BEFORE_FOOTNOTE.sub("", text) if self.tags else text
        if self._is_broken(text):
            openings = (x for x in marks_of(self.original) if x.kind is OPENING)
            for delimiter in dict.fromkeys(self.original[x.start : x.end] for x in openings):
                text = _mended(text, delimiter) if delimiter[0] in "*_~=" else text
        return text

    def _is_broken(self, text: str) -> bool:
        """Return whether a text has fewer pairs of marks than the original, and more remains."""
        if not self.original:
            return False
        (pairs, strays), (wanted, allowed) = map(_pairs_and_strays, (text, self.original))
        return pairs < wanted and strays > allowed


def _pairs_and_strays(text: str) -> tuple[int, int]:
    marks = marks_of(text)
    return sum(x.kind is OPENING for x in marks), len(STRAY.findall(_without(text, marks)))


def _mended(text: str, delimiter: str) -> str:
    """Give each pair of a delimiter the spaces that CommonMark needs, outside it and not inside.

    Between punctuation and a letter, as in `**注意：**请`, a mark closes nothing.
    """
    whole = [x for x in marks_of(text) if x.kind is WORD or text[x.start] == "]"]
    character = re.escape(delimiter[0])
    runs = re.finditer(
        rf"(?<!{character}){re.escape(delimiter)}(?!{character})", _without(text, whole)
    )
    found, edits = list(runs), []
    for opening, closing in zip(found[::2], found[1::2], strict=False):
        start, end = opening.start(), closing.end()
        inner = text[opening.end() : closing.start()].strip()
        before = _space_for(delimiter, text[start - 1 : start], inner[:1])
        after = _space_for(delimiter, text[end : end + 1], inner[-1:])
        edits.append(Edit(start, end, before + delimiter + inner + delimiter + after))
    return edited(text, edits)


def _space_for(delimiter: str, outside: str, inside: str) -> str:
    needs_one = "_" in delimiter or SPACE_OR_PUNCTUATION.match(inside)
    return " " if needs_one and not SPACE_OR_PUNCTUATION.match(outside) else ""


def tagged(sentence: str, marks: list[Mark]) -> tuple[str, MarkdownRules]:
    """Return a sentence with numbered tags for the marks that translation would not protect."""
    exposed = blanked(sentence, protected_spans(sentence)) if marks else sentence
    missed = [x for x in marks if x.replacement or exposed[x.start : x.end].strip(BLANK)]
    alone, pairs = set(missed), {mark.pair for mark in missed} - {-1}
    numbers, by_pair, tags, edits = unused_numbers(sentence), dict[int, int](), [], []
    for mark in (each for each in marks if each in alone or each.pair in pairs):
        if mark.kind is CLOSING:
            tag = f"</{by_pair[mark.pair]}>"
        else:
            by_pair[mark.pair] = number = next(numbers)
            tag = f"<{number}>" if mark.kind is OPENING else f"<{number}/>"
        tags.append((tag, mark.replacement or sentence[mark.start : mark.end]))
        edits.append(Edit(mark.start, mark.end, tag))
    original = sentence if any(mark.kind is OPENING for mark in marks) else ""
    rules = MarkdownRules(tuple(tags), "".join(NUMBERED_TAG.findall(sentence)), original)
    return edited(sentence, edits), rules
