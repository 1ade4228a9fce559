"""What a translator is shown of the memory."""

import msgspec


class MemoryMatch(msgspec.Struct, frozen=True):
    """The remembered pair whose source is most like a segment's, and who taught it."""

    source: str
    target: str
    translator: str = ""
