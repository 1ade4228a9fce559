"""Repeats pieces of each format's syntax, to find the files that are slowest to read and write.

    python benchmarks/fuzzing.py [SEED] [a.md ...]

The tests shuffle the same pieces, and look for crashes.
"""

import random
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from onlinemt import InputError
from onlinemt.corpora import Corpus
from onlinemt.formats.document import State, Target
from onlinemt.formats.opening import DOCUMENTS, READERS, open_document

CHARACTERS = 16_000


class Template(NamedTuple):
    """A file with a hole, and pieces of its syntax to fill that with."""

    text: str
    pieces: list[str]

    def filled(self, filling: str) -> bytes:
        return self.text.replace("HOLE", filling).encode()


def pieces(text: str) -> list[str]:
    return text.split("¦")


PROSE = 'word¦ ¦. A¦\n¦\n\n¦\r¦\t¦e\u0301¦\u0301¦字。¦\xa0¦\x1c¦\ufeff¦(¦"¦- ¦<1>¦<b>'
MARKDOWN = (
    "`¦```¦*¦**a¦_¦~~¦==¦^¦[¦]¦](¦)¦![¦[^¦[^a]¦[^a]: ¦[a]: b¦[[¦]]¦|¦|-|\n¦\\¦\\(¦\\[¦$¦$$¦{¦}"
    "¦]{¦%¦%%¦<¦<Ab ¦>¦> ¦<!--¦&¦#¦: ¦:::¦:::a[¦!!! a¦    ¦[!a] ¦{%¦{{<¦---¦1. "
    "¦import {¦\\begin{a}¦@a¦+---+"
)
CODES = (
    'word¦ ¦\n ¦%s¦&lt;1&gt;¦<g id="1">a</g>¦<bx id="1"/>¦<ex id="1"/>¦<ex id="2"/>¦<x/>'
    '¦<x id="N"/>'
    '¦<bpt i="1">b</bpt>¦<ept i="1"/>¦<ph>%s</ph>¦<ph><sub>a</sub></ph>¦<cp hex="z"/>¦<![CDATA[<]]>'
    '¦<mrk mtype="seg" mid="1">a</mrk>¦<mrk mtype="seg"/>¦<sc id="1"/>¦<ph dataRef="d"/>¦<!--a-->'
)
CELLS = 'word¦ ¦,¦;¦\t¦"¦""¦\n¦\r¦(¦en¦es¦source¦#'
SAMPLES = {
    "a.txt": Template("HOLE", pieces(PROSE)),
    "a.md": Template("HOLE", pieces(f"{PROSE}¦{MARKDOWN}")),
    "a.mdx": Template("HOLE", pieces(f"{PROSE}¦{MARKDOWN}")),
    "a.xlf": Template(
        '<xliff><file source-language="en" target-language="es"><trans-unit><source>HOLE</source>'
        "<seg-source>HOLE</seg-source><target>aHOLE</target></trans-unit></file></xliff>",
        pieces(CODES),
    ),
    "a.xlf2": Template(
        '<xliff srcLang="en" trgLang="es"><file><unit><segment><source>HOLE</source></segment>'
        "</unit></file></xliff>",
        pieces(f"{CODES}¦</source></segment><segment><source>"),
    ),
    "a.tmx": Template(
        '<tmx><tu><tuv xml:lang="en"><seg>HOLE</seg></tuv><tuv xml:lang="es"><seg>HOLE</seg></tuv>'
        "</tu></tmx>",
        pieces(CODES),
    ),
    "a.tbx": Template(
        '<martif><termEntry><langSet xml:lang="en"><tig><term>HOLE</term></tig></langSet>'
        '<langSet xml:lang="es"><tig><term>HOLE</term></tig></langSet></termEntry></martif>',
        pieces(f"{CODES}¦</term></tig><tig><term>a"),
    ),
    "a.po": Template(
        '#, c-format, python-brace-format, lisp-format\nmsgid "HOLE"\nmsgstr "HOLE"\n',
        pieces('word¦ ¦%¦%(¦0¦% d¦{¦}¦~¦\\\\¦\\n¦\\033¦\\777¦\\xff¦\\0¦"\n"¦\\nContent-Type:'),
    ),
    "a.pot": Template(
        'HOLEmsgid "a"\nmsgstr ""\nHOLE',
        pieces(
            '\n¦\r¦ ¦#¦#. ¦#, fuzzy\n¦#~ a\n¦#| a\n¦"a"¦msgctxt "a"\n¦msgid ""\n¦msgid_plural "b"\n'
            '¦msgstr "b"\n¦msgstr[7] "b"\n¦"Language: es\\n"¦"Content-Type: charset=UTF-16\\n"'
            '¦"Plural-Forms: nplurals=2; plural=n/0;\\n"¦#. Default: "¦\ufeff'
        ),
    ),
    "a.csv": Template("HOLE", pieces(CELLS)),
    "a.tsv": Template("HOLE", pieces(CELLS)),
    "a.jsonl": Template('{"en": "a", "es": HOLE}', pieces('"a"¦[¦]¦{"a":¦}¦1¦null¦"\\ud800"¦\n')),
}


def read_and_write(path: Path) -> None:
    """Do all that commands do with a file. Only a refusal may come of it."""
    if path.suffix in READERS:
        with suppress(InputError):
            list(Corpus(path, "en", "es"))
    if path.suffix in DOCUMENTS:
        try:
            document = open_document(path.name, path.read_bytes(), "en", "es")
        except InputError:
            return
        targets = {}
        for index, segment in enumerate(document.segments):
            with suppress(InputError):
                segment.check(segment.source)
                targets[index] = Target(segment.source)
        written = open_document(path.name, document.write(targets), "en", "es")
        if document.is_bilingual:
            assert all(written.segments[n].state is State.FOR_REVIEW for n in targets)


def seconds(path: Path, piece: str) -> float:
    path.write_bytes(SAMPLES[path.name].filled(f"a {piece * (CHARACTERS // len(piece))}a"))
    start = time.process_time()
    read_and_write(path)
    return time.process_time() - start


def main(seed: str = "1", *names: str) -> None:
    chance = random.Random(seed)
    for name in names or SAMPLES:
        single = SAMPLES[name].pieces
        tried = single + ["".join(chance.choices(single, k=chance.randint(2, 3))) for _ in single]
        with TemporaryDirectory() as folder:
            slowest = sorted((seconds(Path(folder, name), each), each) for each in tried)[-3:]
        print(name, *(f"{piece!r}: {taken:.2f} s" for taken, piece in slowest), sep="\t")


if __name__ == "__main__":
    main(*sys.argv[1:])
