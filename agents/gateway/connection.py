"""Reaches profiles where they are: behind a running gateway, in a folder or on a cluster."""

import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from agents.gateway.client import GatewayClient, calling
from onlinemt.errors import InputError


class Connection(NamedTuple):
    """The flags that say where the profiles are."""

    server: str | None
    kafka: str
    model: Path | None
    data: Path
    token: str | None
    source: str | None = None  # These two choose among a server's models.
    target: str | None = None

    @asynccontextmanager
    async def open(self, creating: bool = False) -> AsyncIterator[GatewayClient]:
        """Without a running gateway, start a private one, so that there is one way to do things."""
        async with AsyncExitStack() as stack:
            url, token = self.server, self.token
            if not url:
                # Faust and Numba take seconds to import, which a call to a server is spared.
                from agents.gateway.server import serving
                from agents.runtime.transports import connect

                self._check_folder(creating)
                token = secrets.token_urlsafe()
                opening = connect(self.kafka, self.model, workers=1, data=self.data)
                transport = await stack.enter_async_context(opening)
                url = await stack.enter_async_context(serving(transport, token=token))
            client = await stack.enter_async_context(calling(url, token))
            yield client.for_pair(self.source, self.target)

    def _check_folder(self, creating: bool) -> None:
        if self.kafka not in ("embedded", "local"):
            return
        if self.model is None:
            raise InputError(
                "Say where the profiles are: --server for a running `catstream serve`, "
                "or else the --model or --kafka that it takes."
            )
        if not (creating or self.data.is_dir()):
            raise InputError(
                f"There are no profiles in {self.data}: name their folder with --data."
            )
