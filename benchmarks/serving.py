"""What `serve` costs for a segment and for a large profile. Prints tables of docs/capacity.md.

    python benchmarks/serving.py MODEL --text CORPUS --memory CORPUS [--against CHECKOUT]

Each checkout runs a real `catstream serve`, and is called over HTTP. For a segment's CPU time they
take turns, and for the large profile one runs after the other. The machine must be otherwise idle.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep, thread_time
from unittest.mock import patch

import psutil
from figures import machine, table

from onlinemt import Model, Profile, warm_up
from onlinemt.corpora import Corpus
from onlinemt.phrase_based.decoding.decoder import Decoder

HERE = Path(__file__).parents[1]
TURN = 50  # Segments.
SEED_PAIRS = 200  # The most that one call takes.
LEAVER = 100  # One in so many calls' pairs are those of the translator who is then forgotten.
PAUSE_SECONDS = 0.2  # Between the requests that are sent beside a slow call.
SETTLE_SECONDS, IDLE_PERCENT = 7, 1  # Long enough for a quiet profile's snapshot to begin.
LARGE = "/v1/profiles/large"

Pairs = list[tuple[str, str]]
Figures = dict[str, float]


class Server:
    """One checkout's `catstream serve`, ready for calls."""

    def __init__(self, checkout: Path, model: Path, data: Path) -> None:
        command = [sys.executable, "-m", "catstream", "serve", "--port=0"]
        command += [f"--model={model.resolve()}", f"--data={data}"]
        environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
        self.process = psutil.Popen(command, cwd=checkout, env=environment, stdout=subprocess.PIPE)
        self._port = int(self.process.stdout.readline().rpartition(b":")[2])
        self._connections: dict[str, HTTPConnection] = {}

    def call(self, method: str, path: str, **body: object) -> tuple[int, dict]:
        """Call on a connection that is kept for the route and profile, and so for one thread."""
        new = HTTPConnection("127.0.0.1", self._port, timeout=3600)
        connection = self._connections.setdefault(f"{path} {body.get('profile')}", new)
        connection.request(method, path, json.dumps(body).encode())
        response = connection.getresponse()
        return response.status, json.loads(response.read() or "{}")

    def expect(self, method: str, path: str, **body: object) -> dict:
        """Call until the answer is other than 503, which says that the work is still going on."""
        while (answer := self.call(method, path, **body))[0] == 503:
            pass
        assert answer[0] < 300, answer
        return answer[1]

    def translate(self, profile: str, source: str) -> None:
        self.expect("POST", "/v1/translate", profile=profile, source=source)

    def play(self, pairs: Pairs) -> float:
        """Request and post-edit the segments, and return the server's CPU time."""
        before = sum(self.process.cpu_times()[:2])
        for source, target in pairs:
            self.translate("small", source)
            self.expect("POST", "/v1/post-edit", profile="small", source=source, post_edit=target)
        return sum(self.process.cpu_times()[:2]) - before

    def settled_bytes(self) -> int:
        """Return the memory that the server does not share, once it has been idle for a while."""
        while self.process.cpu_percent(SETTLE_SECONDS) > IDLE_PERCENT:
            pass
        memory = self.process.memory_info()
        return memory.rss - memory.shared

    def close(self, stop: signal.Signals = signal.SIGKILL) -> None:
        if self.process.poll() is None:
            self.process.send_signal(stop)
        self.process.wait()
        self.process.stdout.close()


def seconds_searching(profile: Profile, pairs: Pairs) -> float:
    """Return the CPU time of the decoder's searches, for the suggestions and the baselines."""
    spent, decode = [], Decoder.decode

    def timed(*args: object, **options: object) -> object:
        started, found = thread_time(), decode(*args, **options)
        spent.append(thread_time() - started)
        return found

    with patch.object(Decoder, "decode", timed):
        for source, target in pairs:
            profile.baseline(suggestion := profile.translate(source))
            profile.learn(suggestion, target)
    return sum(spent)


def segment_costs(checkouts: list[Path], model: Path, pairs: Pairs) -> list[Figures]:
    warm_up(loaded := Model.load(model))
    with ExitStack() as stack:
        folders = (Path(stack.enter_context(TemporaryDirectory())) for _ in checkouts)
        started = (Server(each, model, data) for each, data in zip(checkouts, folders, strict=True))
        servers = [stack.enter_context(closing(server)) for server in started]
        players = [*(each.play for each in servers), partial(seconds_searching, Profile(loaded))]
        turns = [
            [play(pairs[n : n + TURN]) for play in players] for n in range(0, len(pairs), TURN)
        ]
        *serving, searching = map(sum, zip(*turns, strict=True))
        sizes = [server.expect("GET", "/v1/profiles/small")["bytes"] for server in servers]
    return [
        {
            "CPU for a request and its post-edit, ms": 1000 * seconds / len(pairs),
            "The same, in this checkout's searches": seconds / searching,
            f"`bytes` for each of {len(pairs):,} post-edits, kB": size / len(pairs) / 1000,
        }
        for seconds, size in zip(serving, sizes, strict=True)
    ]


class LargeProfile:
    """Seeds a profile, stops its server in each way, and forgets one of its translators."""

    def __init__(self, checkout: Path, model: Path, folder: Path, sources: list[str]) -> None:
        self.figures: Figures = {}
        self._start, self._folder = partial(Server, checkout, model), folder
        self._sources = sources

    def measure(self, pairs: Pairs) -> None:
        with self._serving("stopped") as server:
            self._time(f"Seeding {len(pairs):,} pairs", partial(seed, server, pairs), server)
            server.process.suspend()  # The copy is then what a kill at this moment would leave.
            shutil.copytree(self._folder / "stopped", self._folder / "killed")
            server.process.resume()
            server.close(signal.SIGTERM)
        self.first_answer("stopped", "after a signal")
        self.first_answer("killed", "after a kill")
        shutil.copytree(self._folder / "stopped", self._folder / "forgetting")
        with self._serving("forgetting") as server:
            self._ask(server)
            self._time("Forgetting one translator", partial(forget, server), server, "large")
            size = server.expect("GET", LARGE)
        self.figures["`bytes` for each pair, kB"] = size["bytes"] / size["segments"] / 1000

    def measure_growth(self, pairs: Pairs) -> None:
        """Compare `bytes` with the process's size. Seeding also fills the shared word caches."""
        with self._serving("stopped") as server:
            before = server.settled_bytes()
            self._ask(server)
            changes = {"growth on loading": server.settled_bytes() - before}
        with self._serving("growing") as server:
            before = server.settled_bytes()
            seed(server, pairs)
            seeded, size = server.settled_bytes(), server.expect("GET", LARGE)["bytes"]
            server.expect("DELETE", LARGE)
            changes["growth on seeding"] = seeded - before
            changes["shrinking on deleting"] = seeded - server.settled_bytes()
        self.figures |= {f"The process's {k} it, in `bytes`": v / size for k, v in changes.items()}

    def first_answer(self, data: str | Path, when: str) -> None:
        with self._serving(data) as server:
            self._time(f"First answer {when}", partial(self._ask, server))

    @contextmanager
    def _serving(self, data: str | Path) -> Iterator[Server]:
        with closing(self._start(self._folder / data)) as server:
            server.translate("other", self._sources[0])
            yield server

    def _ask(self, server: Server) -> None:
        server.translate("large", self._sources[1])

    def _time(
        self, task: str, work: Callable[[], None], server: Server | None = None, *asking: str
    ) -> None:
        """Time `work`. With a server, also the longest that another profile and `asking` wait."""

        def longest_wait(profile: str) -> float:
            longest, sources = 0.0, cycle(self._sources)
            while f"{task}, s" not in self.figures:
                longest = max(longest, seconds(partial(server.translate, profile, next(sources))))
                sleep(PAUSE_SECONDS)
            return longest

        profiles = ("other", *asking) if server else ()
        with ThreadPoolExecutor() as pool:
            waits = pool.map(longest_wait, profiles)
            try:
                self.figures[f"{task}, s"] = seconds(work)
            finally:
                self.figures.setdefault(f"{task}, s", 0.0)
        for profile, wait in zip(profiles, waits, strict=True):
            whose = "another profile's" if profile == "other" else "its own"
            self.figures[f"{task}: {whose} longest wait, s"] = wait


def seconds(work: Callable[[], None]) -> float:
    started = perf_counter()
    work()
    return perf_counter() - started


def seed(server: Server, pairs: Pairs) -> None:
    for number, start in enumerate(range(0, len(pairs), SEED_PAIRS)):
        batch = [{"source": s, "target": t} for s, t in pairs[start : start + SEED_PAIRS]]
        translator = "bo" if number % LEAVER == 1 else "ana"
        server.expect("POST", f"{LARGE}/pairs", pairs=batch, translator=translator, kind="memory")


def forget(server: Server) -> None:
    status, _ = server.call("DELETE", f"{LARGE}/translators/bo")
    assert status == 204 or "bo" not in server.expect("GET", LARGE)["translators"]


def large_profiles(
    checkouts: list[Path], model: Path, memory: Pairs, text: Pairs, with_growth: bool
) -> list[Figures]:
    with TemporaryDirectory() as scratch:
        folders, sources = [Path(scratch, str(n)) for n in range(2)], [s for s, _ in text]
        sides = [LargeProfile(c, model, at, sources) for c, at in zip(checkouts, folders)]  # noqa: B905
        for side in sides:
            side.measure(memory)
        if with_growth:
            sides[0].measure_growth(memory)
        if sides[1:]:
            sides[0].first_answer(folders[1] / "stopped", "after an upgrade")
    return [side.figures for side in sides]


def spliced(pairs: Pairs) -> Iterator[tuple[str, str]]:
    """Yield the pairs, and then for ever new ones, each made of halves of two."""

    def splice(first: str, second: str) -> str:
        head, tail = first.split(), second.split()
        return " ".join(head[: len(head) // 2] + tail[len(tail) // 2 :])

    yield from pairs
    for distance in count(1):
        for pair, other in zip(pairs, islice(cycle(pairs), distance, None), strict=False):
            yield splice(pair[0], other[0]), splice(pair[1], other[1])


def read_pairs(model: Path, *corpora: Path) -> Pairs:
    loaded = Model.load(model)
    languages = loaded.source_language, loaded.target_language
    return [(p.source, p.target) for corpus in corpora for p in Corpus(corpus, *languages)]


def show(ours: Figures, theirs: Figures | None = None) -> None:
    def cells(name: str) -> list[object]:
        other = (theirs or {}).get(name)
        return [name, ours[name], *([other, ours[name] / other] if other else ["", ""])]

    table(["Measure", "This checkout", "The other", "Ratio"], map(cells, ours))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("--text", type=Path, required=True, help="to post-edit")
    parser.add_argument("--memory", type=Path, required=True, help="to seed")
    parser.add_argument("--against", type=Path, help="another checkout")
    parser.add_argument("--segments", type=int, default=1_000, help="0 skips the first table")
    parser.add_argument("--pairs", type=int, default=30_000, help="0 skips the second")
    parser.add_argument("--no-growth", action="store_true", help="skip the second seeding")
    asked = parser.parse_args()
    checkouts = [HERE, *filter(None, [asked.against])]
    text = read_pairs(asked.model, asked.text)
    print(machine())
    if asked.segments:
        show(*segment_costs(checkouts, asked.model, text[: asked.segments]))
    if asked.pairs:
        memory = list(islice(spliced(read_pairs(asked.model, asked.memory)), asked.pairs))
        show(*large_profiles(checkouts, asked.model, memory, text, not asked.no_growth))


if __name__ == "__main__":
    main()
