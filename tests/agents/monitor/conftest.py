import asyncio
import threading
from concurrent.futures import Future

import pytest

from agents.monitor import Aggregator, server, serving
from tests.browser import browser, page  # noqa: F401
from tests.replies import START


class Site:
    """A monitor's server, on a thread of its own."""

    def __init__(self):
        self.aggregator = Aggregator(clock=lambda: START + 30)
        self.lag = 7
        self.port = 0
        self.thread = None

    def start(self, token=None):
        ready = Future()
        self.thread = threading.Thread(target=lambda: asyncio.run(self._serve(token, ready)))
        self.thread.start()
        self.url = ready.result(30)
        self.port = int(self.url.rpartition(":")[2])
        return self.url

    def feed(self, replies):
        async def observe():
            for reply in replies:
                self.aggregator.observe(reply)

        asyncio.run_coroutine_threadsafe(observe(), self.loop).result()

    def stop(self):
        if self.thread and self.thread.is_alive():
            self.loop.call_soon_threadsafe(self.stopping.set)
            self.thread.join()

    async def _serve(self, token, ready):
        async def lag():
            return self.lag

        self.loop, self.stopping = asyncio.get_running_loop(), asyncio.Event()
        async with serving(self.aggregator, "127.0.0.1", self.port, lag, token) as url:
            ready.set_result(url)
            await self.stopping.wait()


@pytest.fixture
def site(monkeypatch):
    site = Site()
    yield site
    monkeypatch.setattr(server, "LONGEST_WAIT_SECONDS", 0)
    site.stop()
