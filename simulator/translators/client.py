"""Sends the translators' events to the agents, and matches each reply to its event."""

import asyncio
import time

from onlinemt.errors import CatstreamError
from streams.events import Outcome, PostEdit, Rejection, Request, SuggestionReply
from streams.transport import Transport

Response = SuggestionReply | Outcome | Rejection
SILENCE_SECONDS = 90  # Our timeout. It must outlast a broker's restart and a rebalance.


def no_worker() -> CatstreamError:
    return CatstreamError(
        f"No worker has answered for {SILENCE_SECONDS} seconds. "
        "Is the system stuck, or is no `catstream worker` running on this cluster?"
    )


class AgentClient:
    """Request and response on top of a transport, matched by translator and `seq`."""

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self._waiting: dict[tuple[str, int | None], asyncio.Future[Response]] = {}
        self._last_reply_at = time.monotonic()
        self._busy_until = 0.0

    async def send(self, event: Request | PostEdit) -> asyncio.Future[Response]:
        """Send an event, and return the future of its reply.

        Nothing is ever sent again, so a reply that the system loses shows as `silence`.
        """
        if (wait := self._busy_until - time.monotonic()) > 0:
            await asyncio.sleep(wait)  # Or the whole corpus would be rejected in a moment.
        if not self._waiting:
            self._last_reply_at = time.monotonic()
        key = event.translator, event.seq
        response = self._waiting[key] = asyncio.get_running_loop().create_future()
        await self.transport.send(event)
        return response

    def deliver(self, response: Response) -> None:
        """Complete the future that waits for this reply. A repeat finds none."""
        self._last_reply_at = time.monotonic()
        if isinstance(response, Rejection) and response.retry_after:
            self._busy_until = time.monotonic() + response.retry_after
        waiting = self._waiting.pop((response.translator, response.seq), None)
        if waiting and not waiting.done():
            waiting.set_result(response)

    @property
    def silence(self) -> float:
        """For how many seconds translators have waited without any of them getting a reply."""
        return time.monotonic() - self._last_reply_at if self._waiting else 0.0
