"""`catstream corpus`"""

import sys

import msgspec

from catstream import options
from onlinemt.corpora import Corpus


def corpus(corpus: options.Corpus, src: options.Source = None, tgt: options.Target = None) -> None:
    """Print a corpus's pairs as JSON lines, just as training and simulation see them."""
    pairs = Corpus(corpus, src, tgt)
    count = 0
    for pair in pairs:
        fields = {name: text for name, text in pair._asdict().items() if text}
        sys.stdout.buffer.write(msgspec.json.encode(fields) + b"\n")
        count += 1
    sys.stdout.flush()
    print(f"{count:,} pairs; {pairs.skipped:,} skipped for an empty side", file=sys.stderr)
