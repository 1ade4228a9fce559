"""The translators' line to the agents: sends an event, and hands back the reply to it."""

import asyncio
import time

from streams.events import Outcome, PostEdit, Rejection, Request, Suggestion
from streams.transport import Transport

Response = Suggestion | Outcome | Rejection


class AgentClient:
    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self._waiting: dict[tuple[str, int | None], asyncio.Future[Response]] = {}
        self._heard = time.monotonic()

    async def send(self, event: Request | PostEdit) -> asyncio.Future[Response]:
        """The reply to come. Nothing is sent again, so one that is lost shows as silence."""
        if not self._waiting:
            self._heard = time.monotonic()
        key = event.translator, event.seq
        response = self._waiting[key] = asyncio.get_running_loop().create_future()
        await self.transport.send(event)
        return response

    def deliver(self, response: Response) -> None:
        self._heard = time.monotonic()
        waiting = self._waiting.pop((response.translator, response.seq), None)
        if waiting and not waiting.done():
            waiting.set_result(response)

    @property
    def silence(self) -> float:
        """For how many seconds translators have waited without any of them getting a reply."""
        return time.monotonic() - self._heard if self._waiting else 0.0
