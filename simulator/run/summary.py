"""Adds what only a simulation knows to its summary: counts, warnings and thresholds."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from onlinemt.errors import CatstreamError
from simulator.analysis.folder import RunWriter
from simulator.analysis.summary import Summary, ThresholdCheck
from simulator.run.simulation import Simulator
from simulator.scenario.schema import Thresholds
from simulator.translators.start import Start

FOR_PROGRESS_ONLY = ("finished", "scored")
ALSO_ERRORS = ("missed", "unanswered", "lost_shares")


def summarise(simulator: Simulator, writer: RunWriter, settings: dict[str, Any]) -> Summary:
    """Make the summary of a simulation, whether it finished or was cut short."""
    scenario, recorder, start = simulator.scenario, simulator.recorder, simulator.start
    settings = settings | {
        "mode": scenario.mode,
        "translators": scenario.translator_count,
        "segments": scenario.segments,
        "speed": scenario.speed,
        "start": {"from": start.sources, "entries": len(start.history)} if start.history else None,
        "baseline": scenario.baseline,
        "learner": msgspec.to_builtins(scenario.learner, order="deterministic"),
        "scenario": msgspec.to_builtins(scenario, order="deterministic"),
    }
    counts = simulator.counts + recorder.counts
    counts["reused"] = simulator.workload.count_reused(recorder.others_segments)
    counts["errors"] += sum(counts[name] for name in ALSO_ERRORS)
    summary = writer.summarise(
        simulator.seconds,
        settings,
        scenario.seed,
        errors={scenario.mode.value: counts["errors"]},
        memory=start.memory,
        latencies=simulator.latencies + recorder.others_latencies,
    )
    summary.run = simulator.run
    summary.notices = recorder.notices
    summary.event_faults = dict(sorted(recorder.event_faults.items()))
    summary.error_times = recorder.error_times
    summary.lag = simulator.lag
    summary.counts = {name: counts[name] for name in sorted(counts.keys() - FOR_PROGRESS_ONLY)}
    summary.warnings = list(_warnings(simulator, counts, settings["kafka"] == "embedded"))
    summary.warnings += _known_before(writer, start, summary.segments)
    if simulator.share.is_leader:
        summary.thresholds = check_thresholds(scenario.thresholds, summary)
    return summary


def _known_before(writer: RunWriter, start: Start, segments: int) -> Iterator[str]:
    """Warn if the profiles knew most post-edits beforehand, as when one replays its own log."""
    pairs = {(entry.source, entry.post_edit) for entry in start.history}
    known = sum((row.source, row.reference) in pairs for row in writer.rows()) if pairs else 0
    if 2 * known > segments:
        yield (
            f"The profiles had learned {known:,} of the {segments:,} post-edits before the run, "
            "so it says little about new text."
        )


def _warnings(simulator: Simulator, counts: Counter[str], embedded: bool) -> Iterator[str]:
    yield from simulator.workload.warnings(counts["reused"])
    if bottleneck := simulator.saturation.warning(embedded):
        yield bottleneck
    if counts["missed"]:
        yield (
            f"{counts['missed']:,} planned requests were never sent: no translator was free. "
            "The system is too slow for this rate, or the scenario has too few translators."
        )
    if reason := simulator.recorder.first_error:
        failed = simulator.recorder.counts["errors"]
        yield f"{failed:,} of the translators' events failed, unscored. The first reason: {reason}"
    if counts["unanswered"]:
        yield f"{counts['unanswered']:,} replies had not come when the run ended."
    if counts["lost_shares"]:
        yield f"{counts['lost_shares']} of the processes sharing this run stopped early."


class ThresholdError(CatstreamError):
    """A run finished, and missed at least one threshold."""

    exit_status = 3


def check_thresholds(thresholds: Thresholds, summary: Summary) -> list[ThresholdCheck]:
    """Set each limit that the scenario gives beside the value that the run had."""
    values = {
        "max_p50_ms": summary.latency_ms.p50,
        "max_p99_ms": summary.latency_ms.p99,
        "max_lag": max((lag for _, lag in summary.lag), default=0),
        "max_errors": summary.counts.get("errors", 0),
        "max_check_failures": sum(after for _, after in summary.check_failures.values()),
        "max_added_check_failures": sum(summary.added_check_failures.values()),
        "min_gain": summary.gain,
        "min_clean_gain": summary.clean_gain,
    }
    return [
        ThresholdCheck(
            name, limit, value, value <= limit if name.startswith("max") else value >= limit
        )
        for name, value in values.items()
        if (limit := getattr(thresholds, name)) is not None
    ]


def enforce(checks: list[ThresholdCheck]) -> None:
    """Raise `ThresholdError` if any check failed."""
    failed = [
        f"{c.name} is {c.limit:g}, and the run had {c.value:g}" for c in checks if not c.passed
    ]
    if failed:
        raise ThresholdError(f"A threshold failed: {'; '.join(failed)}.")
