"""Writes and reads a run's folder."""

import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar

import msgspec

from onlinemt.errors import InputError
from onlinemt.memory.history import HistoryEntry
from onlinemt.scoring.chrf import CHRF_METRIC
from onlinemt.scoring.ter import ter_metric
from onlinemt.scoring.verdict import Method
from onlinemt.text.languages import bleu_tokenizer
from simulator.analysis.figures import Figures
from simulator.analysis.memory import UserMemory
from simulator.analysis.rows import Row
from simulator.analysis.summary import VERSION, Latencies, Summary, SummaryTotals, percentiles
from simulator.analysis.tables import all_tables

SEGMENTS, SUMMARY, REPORT = "segments.jsonl", "summary.json", "report.html"
PACKAGES = ("catstream", "faust-streaming", "kafka-python", "numba", "numpy", "sacrebleu")
LINE_BREAKS = re.compile("[\x85\u2028\u2029]")  # JSON allows them, but `splitlines` splits there.

Record = TypeVar("Record")


class RunWriter:
    """Writes a run's folder: the rows as they come, and at the end their summary.

    An earlier run in the same folder stays whole until this one has something to write.
    A run that writes nothing leaves no folder.
    """

    def __init__(self, folder: Path, target_language: str = "") -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, and a run needs a folder.")
        self.folder = folder
        self.target_language = target_language
        self._file: BinaryIO | None = None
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

    def rows(self) -> Iterator[Row]:
        """Read back the rows that have been written so far."""
        return _read_lines(self.folder / SEGMENTS) if self._file else iter(())

    def summarise(
        self,
        seconds: float,
        settings: dict[str, Any],
        seed: int = 0,
        errors: Mapping[str, int] | None = None,
        memory: Sequence[HistoryEntry] = (),
        latencies: Latencies | None = None,
    ) -> Summary:
        """Work out every figure of the rows so far. A driver adds its counts, and calls `finish`.

        `errors` counts each variant's failures, and `memory` is what the user had before the run.
        `latencies` are the rows' own by default, which leaves out requests with no post-edit.
        """
        whole, user_memory = Figures(self.rows(), self.target_language, seed), UserMemory(memory)
        variants = whole.by(lambda row: row.label)
        modes = {label: figures.summary_totals() for label, figures in variants.items()}
        for label in variants if memory else ():
            modes[label].memory_baseline = user_memory.compare(variants[label]).stored()
        label, last = next(reversed(variants.items()), ("", whole))
        kinds = sorted(last.by(lambda row: row.kind).items())
        latencies = latencies or Latencies.of(last.rows)
        return Summary(
            **msgspec.structs.asdict(modes.get(label) or whole.summary_totals()),
            seconds=round(seconds, 3),
            segments_per_second=len(whole) / seconds if seconds else 0.0,
            latency_ms=percentiles(latencies.milliseconds),
            latency=latencies.over_time(),
            modes=modes,
            kinds={kind: figures.summary_totals() for kind, figures in kinds},
            details=msgspec.to_builtins(all_tables(variants, errors or {}, user_memory)),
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
    """Describe each metric's settings in sacrebleu's notation, so that a score can be repeated."""
    shared = f"nrefs:1|case:lc|tok:{bleu_tokenizer(language)}|version:{version('sacrebleu')}"
    return {
        "bleu": f"eff:no|smooth:exp|{shared}",
        "cased_bleu": f"eff:no|smooth:exp|{shared}".replace("case:lc", "case:mixed"),
        "bleumix": f"orders:1-4|eff:yes|smooth:none|{shared}",
        "chrf": CHRF_METRIC.get_signature().format(),
        "ter": ter_metric().get_signature().format(),
    }


class _SummaryVersion(msgspec.Struct):
    """The version alone. It is read first, so that a newer format is not reported as damage."""

    version: int


def read_summary(folder: Path) -> Summary:
    """Read the summary of a finished run. Any other folder raises `InputError`."""
    summary = _stored_summary(folder)
    if summary.version == 1:
        _add_verdicts(summary, Figures(_read_lines(folder / SEGMENTS)))
    return summary


def _add_verdicts(summary: Summary, whole: Figures) -> None:
    """Migrate a summary of version 1, whose `p_value` was the published study's test."""
    for row in whole.rows:
        if row.kind == "terminology" and row.profile == row.translator:  # The terms were wanted.
            row.clean_difference = row.difference
    variants = whole.by(lambda row: row.label)
    last = next(reversed(variants.values()), whole)
    stored: list[Mapping[str, SummaryTotals]] = [summary.modes, summary.kinds, {"": summary}]
    for groups, parts in zip(
        stored, [variants, last.by(lambda row: row.kind), {"": last}], strict=True
    ):
        for name in groups.keys() & parts.keys():
            old, new = groups[name], parts[name]
            old.published_p_value, old.p_value, old.verdict = (
                old.p_value,
                new.verdict.p_value,
                new.verdict,
            )
            old.changed, old.better, old.worse = (
                new.totals.changed,
                new.totals.better,
                new.totals.worse,
            )
            old.method = (
                Method.LOGGED if summary.settings.get("baseline") == "logged" else Method.SHARED
            )


def _stored_summary(folder: Path) -> Summary:
    path = folder / SUMMARY
    if not path.is_file():
        raise InputError(f"{folder} is not a finished run: it has no {SUMMARY}.")
    data = path.read_bytes()
    found = _decode(data, _SummaryVersion, str(path)).version
    if found > VERSION:
        raise InputError(f"{folder} is a run of version {found}; this catstream reads {VERSION}.")
    return _decode(data, Summary, str(path))


def read_rows(folder: Path) -> Iterator[Row]:
    """Read a finished run's rows one by one, in the order in which they were scored."""
    _stored_summary(folder)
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
