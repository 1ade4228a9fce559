"""Plays a scenario over a transport."""

import asyncio
import secrets
import time
from array import array
from collections import Counter
from collections.abc import Callable
from math import inf

from onlinemt.errors import CatstreamError
from simulator import sharing
from simulator.chaos import Chaos
from simulator.client import Client
from simulator.clock import Clock
from simulator.load import Closed, Open, spans
from simulator.recorder import Recorder
from simulator.roster import Roster
from simulator.run_folder import RunWriter
from simulator.sharing import Party, Share
from simulator.tasks import beside, together
from simulator.translator import Office, Translator
from simulator.vitals import Vitals
from streams.events import Notice, Outcome, Rejection, Reply, Suggestion
from streams.transport import Transport

ALONE = Share()
LAG_SECONDS = 1
DRAIN_SECONDS = 30
SILENCE_SECONDS = 90


def new_run_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"


class Simulator:
    """One run. Its figures can be read while it plays, and after it ends or is cancelled."""

    def __init__(self, roster: Roster, writer: RunWriter, run: str, share: Share = ALONE) -> None:
        self.roster, self.scenario, self.run, self.share = roster, roster.scenario, run, share
        self.members = roster.members[share.part :: share.parts]
        self.spans = spans(self.scenario)
        self.clock = Clock(self.spans[-1].end if self.spans else inf)
        recorded = roster.members if share.leads else self.members
        names = [member.name for member in recorded], [member.name for member in self.members]
        self.recorder = Recorder(writer, self.clock, *names)
        self.vitals = Vitals()
        self.counts: Counter[str] = Counter()
        self.latencies = array("d")
        self.lag: list[tuple[float, int]] = []
        self.seconds = 0.0
        self.silence = 0.0
        self._planned = sum(member.segments or 0 for member in self.members)

    def progress(self) -> float:
        """From 0 to 1, by the clock or by the segments, whichever is further on."""
        counted = self.scenario.segments or not self.spans
        done = self.counts["finished"] / max(1, self._planned) if counted else 0
        return min(1, max(done, self.clock.now() / self.clock.end))

    async def play(self, transport: Transport, observe: Callable[[Reply], object]) -> None:
        """Play to the end. `observe` sees each reply of this run."""
        self._transport = transport
        self._client = Client(transport)
        self._party = Party(self.share, self.roster.digest(self.share.parts), transport)
        async with beside(self._listen(observe), self._party.beat()):
            self.run = await self._party.gather(self.run)
            self.clock.start()
            try:
                if self.share.leads:
                    await self._notice("run-start")
                async with beside(self._watch_lag(), self._mark_stages(), self.vitals.watch()):
                    await self._work()
                    if self.share.leads:
                        self.counts.update(await self._party.collect())
                    await self._drain()
            except BaseException:
                self.counts["lost_shares"] += not self.share.leads
                raise
            finally:
                self.seconds = self.clock.now()
                await self._party.leave(self.counts)
                if self.share.leads:
                    await self._notice("run-end")

    async def _work(self) -> None:
        scenario = self.scenario
        load = Open(scenario, *self.share[1:]) if scenario.is_open else Closed(scenario)
        chaos = Chaos(scenario.faults, self.progress)
        figures = self.counts, self.latencies, self._notice
        office = Office(self.run, scenario, self._client, self.clock, load, chaos, *figures)
        translators = (Translator(member, office).work() for member in self.members)
        await together(chaos.strike(self._inject), *translators)
        self.counts["missed"] += load.missed()

    async def _drain(self) -> None:
        """Wait for the replies that no translator here waits for."""
        deadline = self.clock.now() + DRAIN_SECONDS
        junk = self.counts["malformed"] + self.counts["oversized"]

        def awaited() -> int:
            outcomes = self.counts["scored"] - self.recorder.segments
            return max(0, outcomes) + max(0, junk - self.recorder.counts["rejected"])

        while awaited() and self.clock.now() < deadline:
            await asyncio.sleep(0.05)
        self.counts["unanswered"] = awaited()

    async def _listen(self, observe: Callable[[Reply], object]) -> None:
        async for reply in self._transport.replies():
            if isinstance(reply, Notice) and reply.kind == sharing.KIND:
                self._party.hear(reply)
            elif reply.run == self.run or (isinstance(reply, Notice) and not reply.run):
                observe(reply)
                self.recorder.observe(reply)
                if isinstance(reply, Suggestion | Outcome | Rejection):
                    self._client.deliver(reply)

    async def _watch_lag(self) -> None:
        while True:
            await asyncio.sleep(min(LAG_SECONDS, 0.05 + self.clock.now()))  # Sooner at first.
            lag = await self._transport.lag()
            self.lag.append((round(self.clock.now(), 3), lag))
            self.silence = self._client.silence
            if self.silence > SILENCE_SECONDS:
                raise CatstreamError(
                    f"No worker has answered for {SILENCE_SECONDS} seconds. "
                    "Is `catstream worker` running on this cluster?"
                )

    async def _mark_stages(self) -> None:
        unit = "requests/s" if self.scenario.is_open else "translators"
        for span in self.spans if self.share.leads else []:
            await self.clock.reach(span.start)
            await self._notice("stage", f"{span.shape}: {span.last:g} {unit}")

    async def _inject(self, fault: str) -> None:
        await self._notice("fault", fault.replace("_", " "))
        await getattr(self._transport.cluster, fault)()
        self.counts[fault] += 1

    async def _notice(self, kind: str, label: str = "") -> None:
        notice = Notice(run=self.run, time=time.time(), kind=kind, label=label)
        self.recorder.observe(notice)  # The run may end before it comes back.
        await self._transport.send(notice)
