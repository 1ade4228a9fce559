"""`catstream corpus` shows what the other commands read from a file."""

import json
import sys

from catstream import options
from catstream.console import report_skipped
from onlinemt.corpora import Corpus, Pair

# JSON allows these raw, but some programs would end a line at them.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def corpus(corpus: options.Corpora, src: options.Source = None, tgt: options.Target = None) -> None:
    """Print a corpus's pairs as JSON lines, just as training and simulation see them."""
    pairs = Corpus(corpus, src, tgt)
    count = 0
    for pair in pairs:
        sys.stdout.buffer.write(f"{as_json(pair)}\n".encode())
        count += 1
    sys.stdout.flush()
    report_skipped(pairs)
    for source, target in pairs.bans:
        print(f"Forbidden: {target!r} for {source or 'any source'!r}", file=sys.stderr)
    print(f"{count:,} pairs; {pairs.skipped:,} skipped", file=sys.stderr)


def as_json(pair: Pair) -> str:
    fields = pair._asdict() | {"context": pair.context, "time": pair.time}
    given = {name: value for name, value in fields.items() if value}
    return json.dumps(given, ensure_ascii=False).translate(LINE_BREAKS)
