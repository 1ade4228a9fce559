"""The pages that are open, so that a server can give each a copy of its run before it stops."""

import asyncio
from contextlib import suppress
from time import monotonic

# Our choices. A page polls twice a second.
CLOSED_SECONDS = 5  # A page that is silent for so long has been closed.
LONGEST_WAIT_SECONDS = 20
MAX_READERS = 1_000


class Readers:
    """Each page has an id of its own making."""

    def __init__(self) -> None:
        self.is_closing = False  # Tells the pages to take their copies.
        self._polled_at: dict[str, float] = {}

    def note_poll(self, reader: str) -> None:
        self.remove(reader)
        self._polled_at[reader] = monotonic()
        if len(self._polled_at) > MAX_READERS:
            self.remove(next(iter(self._polled_at)))

    def remove(self, reader: str) -> None:
        self._polled_at.pop(reader, None)

    async def wait_for_copies(self) -> None:
        self.is_closing = True
        with suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT_SECONDS):
                while any(monotonic() - at < CLOSED_SECONDS for at in self._polled_at.values()):
                    await asyncio.sleep(0.05)
