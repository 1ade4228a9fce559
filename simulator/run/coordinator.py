"""Lets several simulator processes play one run. They find each other through notices."""

import asyncio
import re
import secrets
import time
from collections import Counter
from typing import NamedTuple, Self

import msgspec

from onlinemt.errors import CatstreamError, InputError
from streams.events import Notice
from streams.transport import Transport

KIND = "share"
HEARTBEAT_SECONDS = 0.5
TIMEOUT_SECONDS = 120


class Share(NamedTuple):
    """This process plays every `parts`-th translator. Part 0 leads: it records the whole run."""

    meeting: str = ""
    part: int = 0
    parts: int = 1

    @property
    def leads(self) -> bool:
        return self.part == 0

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"([\w.-]{1,40}):([0-9]{1,4})/([0-9]{1,4})", text)
        if not found or not 1 <= int(found[2]) <= int(found[3]):
            raise InputError(f"--share is {text!r}; write a name and a part, as in nightly:2/3.")
        return cls(found[1], int(found[2]) - 1, int(found[3]))


class ShareStatus(msgspec.Struct):
    part: int
    plan: str  # A digest of the scenario and the corpus, on which all must agree.
    token: str  # Tells this process from an earlier one that played the same part.
    run: str = ""  # The leader names the run once everyone is there,
    party: list[str] = msgspec.field(default_factory=list)  # and lists their tokens.
    counts: dict[str, int] | None = None  # Set at the end.


class ShareCoordinator:
    def __init__(self, share: Share, plan: str, transport: Transport) -> None:
        self._share = share
        self._transport = transport
        self._own = ShareStatus(share.part, plan, secrets.token_hex(8))
        self._others: dict[int, ShareStatus] = {}
        self._heard: dict[int, float] = {}

    def hear(self, notice: Notice) -> None:
        if notice.run != self._share.meeting:
            return
        try:
            status = msgspec.json.decode(notice.label, type=ShareStatus)
        except msgspec.DecodeError:
            return
        if self._own.run and status.token not in self._own.party:
            return
        if status.part != self._share.part and (not status.run or self._own.token in status.party):
            self._others[status.part] = status
            self._heard[status.part] = time.monotonic()

    async def beat(self) -> None:
        while self._share.parts > 1:
            await self._announce()
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def gather(self, run: str) -> str:
        """Wait for everyone, and return the run's name: the leader's `run`."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not await self._all_here():
            if time.monotonic() > deadline:
                raise CatstreamError(
                    f"Only {len(self._others) + 1} of the {self._share.parts} shares of "
                    f"{self._share.meeting} started within {PATIENCE_SECONDS} seconds."
                )
            await asyncio.sleep(HEARTBEAT_SECONDS / 10)
        if self._share.leads:
            self._own.run = run
            self._own.party = [each.token for each in (self._own, *self._others.values())]
        else:
            self._own.run, self._own.party = self._others[0].run, self._others[0].party
        await self._announce()
        return self._own.run

    async def leave(self, counts: Counter[str]) -> None:
        self._own.counts = dict(counts)
        await self._announce()

    async def collect(self) -> Counter[str]:
        """Wait for the others to end, and add up their counts. `lost_shares` stopped early."""
        total: Counter[str] = Counter()
        for part in list(self._others):
            while self._others[part].counts is None and not self._is_silent(part):
                await asyncio.sleep(HEARTBEAT_SECONDS / 10)
            counts = self._others[part].counts
            total.update({"lost_shares": 1} if counts is None else counts)
        return total

    def _is_silent(self, part: int) -> bool:
        return time.monotonic() - self._heard[part] > TIMEOUT_SECONDS

    async def _all_here(self) -> bool:
        for other in list(self._others.values()):
            if other.plan != self._own.plan:
                await self._announce()  # So that the other stops too.
                raise InputError(
                    f"Share {other.part + 1} has another corpus, scenario or flags than this one."
                )
        if self._share.leads:
            return len(self._others) == self._share.parts - 1
        return 0 in self._others and bool(self._others[0].run)

    async def _announce(self) -> None:
        if self._share.parts > 1:
            label = msgspec.json.encode(self._own).decode()
            notice = Notice(run=self._share.meeting, time=time.time(), kind=KIND, label=label)
            await self._transport.send(notice)
