"""Lets several simulator processes play one run. They find each other through Kafka notices."""

import asyncio
import re
import secrets
import time
from collections import Counter
from typing import NamedTuple, Self

import msgspec

from onlinemt.errors import CatstreamError, InputError
from simulator.translators.workload import Assignment, Workload
from streams.events import Notice
from streams.transport import Transport

KIND = "share"
HEARTBEAT_SECONDS = 0.5
TIMEOUT_SECONDS = 120  # Our choice: time enough to start each process by hand.


class Share(NamedTuple):
    """The part of a run that one process plays: every `parts`-th team, from number `part`.

    Part 0 is the leader, which records the whole run.
    """

    name: str = ""
    part: int = 0
    parts: int = 1

    @property
    def is_leader(self) -> bool:
        return self.part == 0

    def of(self, workload: Workload) -> list[Assignment]:
        """Pick this part's translators. Teams are split only under stages, or if too few."""
        scenario, size = workload.scenario, workload.scenario.team_size
        if scenario.stages or size * (self.parts - 1) >= scenario.translator_count:
            size = 1
        return [a for a in workload.assignments if a.number // size % self.parts == self.part]

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"([\w.-]{1,40}):([0-9]{1,4})/([0-9]{1,4})", text)
        if not found or not 1 <= int(found[2]) <= int(found[3]):
            raise InputError(f"--share is {text!r}; write a name and a part, as in nightly:2/3.")
        return cls(found[1], int(found[2]) - 1, int(found[3]))


class ShareStatus(msgspec.Struct):
    """A process's heartbeat, sent as JSON in the label of a notice."""

    part: int
    plan: str  # The fingerprint of the scenario and the corpus, on which all must agree.
    token: str  # Tells this process from an earlier one that played the same part.
    # Once all have joined, the leader sets the run's name and the tokens of its processes.
    run: str = ""
    tokens: list[str] = msgspec.field(default_factory=list)
    counts: dict[str, int] | None = None  # Set at the end.


class ShareCoordinator:
    """Starts the processes of a shared run together, and gathers their counts at its end."""

    def __init__(self, share: Share, plan: str, transport: Transport) -> None:
        self._share = share
        self._transport = transport
        self._own = ShareStatus(share.part, plan, secrets.token_hex(8))
        self._others: dict[int, ShareStatus] = {}
        self._last_heartbeat: dict[int, float] = {}

    def observe(self, notice: Notice) -> None:
        """Note another process's status, unless it belongs to another run under the same name."""
        if notice.run != self._share.name:
            return
        try:
            status = msgspec.json.decode(notice.label, type=ShareStatus)
        except msgspec.DecodeError:
            return
        if self._own.run and status.token not in self._own.tokens:
            return
        if status.part != self._share.part and (not status.run or self._own.token in status.tokens):
            self._others[status.part] = status
            self._last_heartbeat[status.part] = time.monotonic()

    async def send_heartbeats(self) -> None:
        while self._share.parts > 1:
            await self._send_status()
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def join(self, run: str) -> str:
        """Wait for all the processes, and return the run's name: the leader's `run`."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not await self._all_joined():
            if time.monotonic() > deadline:
                raise CatstreamError(
                    f"Only {len(self._others) + 1} of the {self._share.parts} shares of "
                    f"{self._share.name} started within {TIMEOUT_SECONDS} seconds."
                )
            await asyncio.sleep(HEARTBEAT_SECONDS / 10)
        if self._share.is_leader:
            self._own.run = run
            self._own.tokens = [each.token for each in (self._own, *self._others.values())]
        else:
            self._own.run, self._own.tokens = self._others[0].run, self._others[0].tokens
        await self._send_status()
        return self._own.run

    async def leave(self, counts: Counter[str]) -> None:
        """Tell the leader that this process has ended, and what it counted."""
        self._own.counts = dict(counts)
        await self._send_status()

    async def collect_counts(self) -> Counter[str]:
        """Wait for the other processes and add up their counts, with any that stopped early."""
        total: Counter[str] = Counter()
        for part in list(self._others):
            while self._others[part].counts is None and not self._has_timed_out(part):
                await asyncio.sleep(HEARTBEAT_SECONDS / 10)
            counts = self._others[part].counts
            total.update({"lost_shares": 1} if counts is None else counts)
        return total

    def _has_timed_out(self, part: int) -> bool:
        return time.monotonic() - self._last_heartbeat[part] > TIMEOUT_SECONDS

    async def _all_joined(self) -> bool:
        for other in list(self._others.values()):
            if other.plan != self._own.plan:
                await self._send_status()  # So that the other stops too.
                raise InputError(
                    f"Share {other.part + 1} has another corpus, scenario or flags than this one."
                )
        if self._share.is_leader:
            return len(self._others) == self._share.parts - 1
        return 0 in self._others and bool(self._others[0].run)

    async def _send_status(self) -> None:
        if self._share.parts > 1:
            label = msgspec.json.encode(self._own).decode()
            notice = Notice(run=self._share.name, time=time.time(), kind=KIND, label=label)
            await self._transport.send(notice)
