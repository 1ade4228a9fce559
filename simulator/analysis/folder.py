"""Writes and reads a run's folder."""

import platform
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar

import msgspec

from onlinemt.errors import InputError
from onlinemt.scoring.totals import ScoreSeries
from onlinemt.text.languages import bleu_tokenizer
from simulator.analysis.rows import Row
from simulator.analysis.summary import VERSION, Summary, percentiles, summary_totals

SEGMENTS, SUMMARY, REPORT = "segments.jsonl", "summary.json", "report.html"
PACKAGES = ("catstream", "faust-streaming", "kafka-python", "numba", "numpy", "sacrebleu")
LINE_BREAKS = re.compile("[\x85\u2028\u2029]")  # JSON allows them, but `splitlines` splits there.

Record = TypeVar("Record")


class RunWriter:
    """Streams rows to disk and keeps their totals.

    An earlier run in the same folder stays whole until this one has something to write.
    A run that writes nothing leaves no folder.
    """

    def __init__(self, folder: Path, target_language: str = "") -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, and a run needs a folder.")
        self.folder = folder
        self.target_language = target_language
        self._file: BinaryIO | None = None
        self._modes: defaultdict[str, ScoreSeries] = defaultdict(ScoreSeries)
        self._kinds: defaultdict[tuple[str, str], ScoreSeries] = defaultdict(ScoreSeries)
        self._latencies: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
        self._new_folders = [each for each in (folder, *folder.parents) if not each.exists()]
        folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()
        with suppress(OSError):  # Raised by the first folder that is not empty.
            for folder in self._new_folders:
                folder.rmdir()

    @property
    def replaces_a_run(self) -> bool:
        return (self.folder / SUMMARY).exists()

    def add(self, row: Row) -> None:
        file = self._segments()
        text = msgspec.json.encode(row).decode()
        line = LINE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
        file.write(f"{line}\n".encode())
        file.flush()
        self._modes[row.label].add(row.scores)
        self._kinds[row.label, row.kind].add(row.scores)
        self._latencies[row.label].append(row.latency_ms)

    def rows(self) -> Iterator[Row]:
        """Those written so far."""
        return _read_lines(self.folder / SEGMENTS) if self._file else iter(())

    def summarise(self, seconds: float, settings: dict[str, Any], seed: int = 0) -> Summary:
        """The summary of the rows so far, which took `seconds`. Add to it, then `finish`."""
        modes = {mode: summary_totals(series, seed) for mode, series in self._modes.items()}
        last = next(reversed(modes), "")
        totals = modes.get(last) or summary_totals(ScoreSeries())
        kinds = {kind: series for (mode, kind), series in self._kinds.items() if mode == last}
        by_kind = {  # A lone kind's totals are the mode's, which spares a second significance test.
            kind: summary_totals(kinds[kind], seed) if len(kinds) > 1 else totals
            for kind in sorted(kinds)
        }
        rows = sum(each.segments for each in modes.values())
        return Summary(
            **msgspec.structs.asdict(totals),
            seconds=round(seconds, 3),
            segments_per_second=rows / seconds if seconds else 0.0,
            latency_ms=percentiles(self._latencies[last]),
            modes=modes,
            kinds=by_kind,
            settings=settings,
            seed=seed,
            versions={"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
            signatures=signatures(self.target_language),
        )

    def finish(self, summary: Summary) -> None:
        """Write the summary, whose presence says that the folder is whole."""
        self._segments().close()
        draft = self.folder / f"{SUMMARY}.partial"
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
        draft.replace(self.folder / SUMMARY)

    def _segments(self) -> BinaryIO:
        if self._file is None:
            (self.folder / SUMMARY).unlink(missing_ok=True)
            (self.folder / REPORT).unlink(missing_ok=True)
            self._file = (self.folder / SEGMENTS).open("wb")
        return self._file


def signatures(language: str) -> dict[str, str]:
    """The metrics' settings, in sacrebleu's notation."""
    shared = f"nrefs:1|case:lc|tok:{bleu_tokenizer(language)}|version:{version('sacrebleu')}"
    return {
        "bleu": f"eff:no|smooth:exp|{shared}",
        "cased_bleu": f"eff:no|smooth:exp|{shared}".replace("case:lc", "case:mixed"),
        "bleumix": f"orders:1-4|eff:yes|smooth:none|{shared}",
    }


class _SummaryVersion(msgspec.Struct):
    """Read first, so that a newer format is refused as such and not as damaged."""

    version: int


def read_summary(folder: Path) -> Summary:
    """The summary of a finished run. Any other folder raises `InputError`."""
    path = folder / SUMMARY
    if not path.is_file():
        raise InputError(f"{folder} is not a finished run: it has no {SUMMARY}.")
    data = path.read_bytes()
    found = _decode(data, _SummaryVersion, str(path)).version
    if found > VERSION:
        raise InputError(f"{folder} is a run of version {found}; this catstream reads {VERSION}.")
    return _decode(data, Summary, str(path))


def read_rows(folder: Path) -> Iterator[Row]:
    """The rows in the order they were scored, as a stream."""
    read_summary(folder)
    yield from _read_lines(folder / SEGMENTS)


def _read_lines(path: Path) -> Iterator[Row]:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            yield _decode(line, Row, f"{path}, line {number}")


def _decode(data: bytes, kind: type[Record], place: str) -> Record:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{place}: {error}") from error
