"""`catstream corpus`"""

import json
import sys

from catstream import options
from onlinemt.corpora import Corpus

# JSON allows these raw, but some programs would end a line at them.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def corpus(corpus: options.Corpus, src: options.Source = None, tgt: options.Target = None) -> None:
    """Print a corpus's pairs as JSON lines, just as training and simulation see them."""
    pairs = Corpus(corpus, src, tgt)
    count = 0
    for pair in pairs:
        fields = {name: text for name, text in pair._asdict().items() if text}
        line = json.dumps(fields, ensure_ascii=False).translate(LINE_BREAKS)
        sys.stdout.buffer.write(f"{line}\n".encode())
        count += 1
    sys.stdout.flush()
    print(f"{count:,} pairs; {pairs.skipped:,} skipped for an empty side", file=sys.stderr)
