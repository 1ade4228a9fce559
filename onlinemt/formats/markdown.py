"""Finds the prose in Markdown, also among the blocks that MkDocs, Docusaurus and Pandoc add."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from onlinemt.errors import InputError
from onlinemt.formats.document import Segment
from onlinemt.formats.markdown_inline import (
    BREAK,
    CLOSING,
    OPENING,
    Mark,
    MarkdownRules,
    marks_of,
    outermost,
    tagged,
)
from onlinemt.formats.pairs import MAX_CODES, Skip
from onlinemt.formats.prose import (
    Extent,
    Paragraph,
    PlacedSentence,
    TextDocument,
    has_words,
    sentences_of,
)
from onlinemt.protection.spans import ProtectedSpan

MAX_DEPTH = 100  # Of blocks in blocks. A list and its item are two.
SPARE_STEPS = 100_000  # A file may take the parser these, and one for each of its characters.
LINE_END = re.compile(r"\r\n?|\n")
FRONT_MATTER = re.compile(
    r"\ufeff?(?P<block>(---|\+\+\+)[ \t]*\r?\n[\w\"#\[].*?\n(?:\2|\.\.\.)[ \t]*(?=[\r\n]|\Z))?",
    re.S,
)
# The blocks that sites add, which stay as they are but for a `title`. Each pattern also matches its
# first line alone, which is how it ends a paragraph, and reads no further than it will match.
SITE_BLOCKS = regex.compile(
    r"""(?:(?P<FRONT_MATTER>\A%(?:\ (?P<title>.*+))?(?:\n[%\ ].*+)*+)        # Pandoc's title block.
      | :{3,}+\ *+[\w\-]++(?:\[(?P<title>.*)\]|\ ++(?P<title>[^{\n]++))(?:\{[^{}\n]*+\})?
      | (?:!!!|\?\?\?\+?|===[!+]*+(?=\ ++"))(?P<indents>\ ++)(?=\S)[^"\n]*+(?:"(?P<title>.*)")?
      | ///++(?:\ *+[\w\-]++(?:\ *+\|(?P<title>.*+))?)?                     # More of MkDocs.
      | \[![\w\-]++\][+\-]?(?:\ (?P<title>.*+))?                            # A callout.
      | :{2,}+\ *+[\w\-]*+ | \[\[?_?(?i:toc)_?\]\]? | \(\S+\)=
      | (?P<CODE>\$\$\ *+$(?s:.*?)(?:\$\$.*+|\Z) | \\\[\ *+$(?s:.*?)(?:\\\].*+|\Z)
          | \\begin\{(?P<name>[\w*]++)\}(?s:.*?)(?:\\end\{(?P=name)\}.*+|\Z)
          | (?:\{%-?|\{\{[<%])\ *+(?P<name>highlight|codeblock|comment|mermaid|katex|math)\b
            (?s:.*?)(?:(?:end|/\ ?)(?P=name).*+|\Z)
          | (?:import\ (?:['"{*]|\w++(?:,\ [{*]|\ from\ ['"]))                 # MDX.
             | export\ (?:(?:const|let|var)\ \w++\ ?=|(?:default|function|async)\ |[{*]))
            .*+(?:\n++[\ \t})\]].*+|\n.++)*+)
      | (?P<HTML><(?P<name>Code\w*+)(?:\s[^>\n]*+)?(?<!/)>\ *+$(?s:.*?)(?:</(?P=name)>.*+|\Z))
      | </?[A-Z][a-z][\w.]*+/?>
      | (?P<DIRECTIVE>:{2,}+[\w\ \[{].*+(?:\n\ *+:[\w\-]++:(?:\ .*+)?$)*+
          | <[A-Z][a-z][\w.]*+(?=\s|\Z)(?:=>|[^>\n])*+(?:>|$(?:(?<![^=]>\ *)\n.*+)*+)
          | \{%(?:(?!%\}).)*+%\} | \{\{[<%](?:(?!\}\}).)*+\}\} | \{[:\#.][^{}\n]*+\}
          | \[![\w\-]++[\ \[].*\] | \*\[[^\]\n]++\]:.*+ | (?:-+8<-+|<<<)\ .*+
          | \+[\-=:+]{3,}+(?:\n\ *+[+|].*+)*+)                                 # A grid table.
    )[\ \t]*+$""",
    regex.VERBOSE | regex.MULTILINE,
)
LEFT_OUT = {"fence": Skip.CODE, "code_block": Skip.CODE, "html_block": Skip.HTML}  # By token.
LEFT_OUT |= {each.name: each for each in (Skip.FRONT_MATTER, Skip.CODE, Skip.HTML, Skip.DIRECTIVE)}
FIRST_MARK = re.compile(r"\d*+(?=[!-/:-@\[-`{-~])")
LAST_MARK = re.compile(r"(?<=\s)(?=#++\Z)|(?<!\\)(?=\\\Z)")  # These end a heading, or a line.


class BoundedTokens(list[Token]):
    """The parser's output, which refuses a file that takes more steps than its size explains.

    A table's short rows are filled up with cells, and each block reads again the lines in it.
    """

    def __init__(self, name: str, size: int) -> None:
        self._name, self._limit, self._steps = name, SPARE_STEPS + size, 0

    def append(self, token: Token) -> None:
        self.step()
        if token.level >= MAX_DEPTH:
            raise InputError(f"{self._name} has blocks over the limit of {MAX_DEPTH} deep")
        super().append(token)

    def step(self) -> None:
        self._steps += 1
        if self._steps > self._limit:
            raise InputError(
                f"{self._name} has too many table cells or nested lines: "
                f"the limit for its size is {self._limit:,}"
            )


def _site_block(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Parse one of `SITE_BLOCKS`. A container's fences are lines of their own, so any may nest."""
    if isinstance(state.tokens, BoundedTokens):
        state.tokens.step()
    start, end = (
        state.bMarks[line] + state.tShift[line],
        state.eMarks[line if silent else end_line - 1],
    )
    found = None if state.is_code_block(line) else SITE_BLOCKS.match(state.src, start, end)
    if silent or not found:
        return bool(found)
    kind = next((name for name in Skip.__members__ if found.groupdict().get(name)), "site_block")
    state.push(kind, "", 1)
    if found["title"]:
        title = state.push("inline", "", 0)
        title.content, title.map = found["title"], [line, line + 1]
        title.meta["tail"] = state.eMarks[line] - found.end("title")
    state.line = last = line + 1 + found[0].count("\n")
    if found["indents"]:  # MkDocs indents a block's content, which is then no code.
        outer, indent = (state.blkIndent, state.lineMax), state.sCount[line] + 4
        while last < end_line and (state.isEmpty(last) or state.sCount[last] >= indent):
            last += 1
        state.blkIndent, state.lineMax = indent, last
        state.md.block.tokenize(state, line + 1, last)
        (state.blkIndent, state.lineMax), state.line = outer, last
    state.push("site_block_close", "", -1)
    return True


def _block_parser() -> MarkdownIt:
    # At its own limit of depth the parser would drop the rest of the file.
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_DEPTH}).enable("table")
    parser.use(footnote_plugin).use(deflist_plugin)
    ends = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "site_block", _site_block, {"alt": ends})
    return parser


class MarkdownDocument(TextDocument):
    """Markdown. Front matter, blocks of code or HTML, and all marks stay as they are."""

    parser = _block_parser()

    def _runs(self) -> Iterator[Iterable[PlacedSentence]]:
        front = FRONT_MATTER.match(self._text)
        done = front.end() if front else 0
        if front and front["block"]:
            self._left_out[Skip.FRONT_MATTER] += 1
        ends = list(LINE_END.finditer(self._text, done))
        starts = [done, *(each.end() for each in ends)]
        self._lines = list(map(Extent, starts, [*(x.start() for x in ends), len(self._text)]))
        self._cells: set[int] = set()  # Where the segments in tables start.
        self._line_starts: set[int] = set()  # Where a translation could start another block.
        definitions: dict[str, Any] = {}
        tokens, parent = BoundedTokens(self.name, len(self._text)), Token("", "", 0)
        self.parser.block.parse(
            LINE_END.sub("\n", self._text[done:]), self.parser, definitions, tokens
        )
        for token in tokens:
            if token.type in LEFT_OUT:
                self._left_out[LEFT_OUT[token.type]] += 1
            if token.type != "inline":
                parent, is_cell = token, token.type in ("th_open", "td_open")
            elif lines := self._find_lines(token, done, is_cell):
                done, paragraph = lines[-1].end, Paragraph(self._text, lines)
                if parent.type in ("paragraph_open", "dt_open") or parent.markup in ("=", "-"):
                    self._line_starts.update(line.start for line in lines)
                for run in self._between_breaks(paragraph, definitions.get("references")):
                    self._cells.update(span.start for span, _ in run if is_cell)
                    yield run

    def _find_lines(self, token: Token, done: int, is_cell: bool) -> list[Extent]:
        """Find a block's lines in the text, since the parser tells only the first one's number."""
        content, lines = token.content.replace("|", r"\|") if is_cell else token.content, []
        for number, text in enumerate(map(str.strip, content.split("\n")), (token.map or [0])[0]):
            start, end = self._lines[number]
            if is_cell:
                found = self._text.find(text, max(start, done), end)
            else:
                found = self._text.rfind(text, start, end - token.meta.get("tail", 0))
            if text and found >= 0:
                lines.append(Extent(found, found + len(text)))
        return lines

    def _between_breaks(
        self, paragraph: Paragraph, references: dict[str, Any] | None
    ) -> Iterator[list[PlacedSentence]]:
        """Cut a paragraph at its hard line breaks and comments, which no sentence crosses."""
        text = paragraph.text
        marks = outermost([*marks_of(text, references), *self._hard_breaks(paragraph)], text)
        start, inside = 0, list[Mark]()
        for mark in [*_with_whole_pairs(marks), Mark(len(text), len(text), BREAK)]:
            if mark.kind is BREAK:
                yield list(self._marked_sentences(paragraph, Extent(start, mark.start), inside))
                start, inside = mark.end, []
            else:
                inside.append(mark)

    def _hard_breaks(self, paragraph: Paragraph) -> Iterator[Mark]:
        for (start, end), place in zip(paragraph.lines[:-1], paragraph.starts, strict=False):
            has_backslash, line_end = self._text[end - 1] == "\\", place + end - start
            if has_backslash or self._text.startswith("  ", end):
                yield Mark(line_end - has_backslash, line_end, BREAK)

    def _marked_sentences(
        self, paragraph: Paragraph, part: Extent, marks: list[Mark]
    ) -> Iterator[PlacedSentence]:
        text, marks = paragraph.text[slice(*part)], [x.shifted(-part.start) for x in marks]
        starts = [mark.start for mark in marks]
        for start, end in sentences_of(
            text, self.languages[0], (ProtectedSpan(*x[:3]) for x in marks)
        ):
            own = marks[bisect_left(starts, start) : bisect_left(starts, end)]
            segment = None
            if len(own) > MAX_CODES:
                self._left_out[Skip.TOO_MANY_CODES] += 1
            else:
                source, rules = tagged(text[start:end], [mark.shifted(-start) for mark in own])
                segment = Segment(source, rules=rules) if has_words(source) else None
            yield paragraph.in_file(part.start + start, part.start + end), segment

    def _written(self, index: int, translation: str) -> str:
        """Return a translation as Markdown, with a backslash where it would change its block."""
        rules, (start, end) = self.segments[index].rules, self._spans[index]
        text = rules.to_markdown(translation) if isinstance(rules, MarkdownRules) else translation
        original = self._text[start:end]
        if not LAST_MARK.search(original):
            text = LAST_MARK.sub(r"\\", text)
        first = start in self._line_starts and FIRST_MARK.match(text)
        if first and self._blocks(text) not in map(self._blocks, ["text", original]):
            text = f"{first[0]}\\{text[first.end() :]}"
        return re.sub(r"(?<!\\)\|", r"\\|", text) if start in self._cells else text

    def _blocks(self, line: str) -> list[str]:
        """List the blocks that a line makes, at the start of a paragraph and inside one."""
        tokens = BoundedTokens(self.name, 0)
        self.parser.block.parse(f"\n{line}\n\ntext\n{line}", self.parser, {}, tokens)
        return [token.type for token in tokens]


class MdxDocument(MarkdownDocument):
    """MDX, in which indented text is prose and not code."""

    parser = _block_parser().disable("code")


def _with_whole_pairs(marks: list[Mark]) -> list[Mark]:
    """Make a break of each opening or closing that lacks its other half before the next break."""
    breaks, places = 0, []
    for mark in marks:
        breaks += mark.kind is BREAK
        places.append((mark.pair, breaks))
    halves = Counter(places)
    return [
        x._replace(kind=BREAK) if x.kind in (OPENING, CLOSING) and halves[place] < 2 else x
        for x, place in zip(marks, places, strict=True)
    ]
