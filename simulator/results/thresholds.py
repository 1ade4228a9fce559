"""Checks a finished run against its scenario's thresholds."""

from onlinemt.errors import CatstreamError
from simulator.results.records import Summary, ThresholdCheck
from simulator.scenario.schema import Thresholds


class ThresholdError(CatstreamError):
    """A run finished, and missed at least one threshold."""

    exit_status = 3


def check_thresholds(thresholds: Thresholds, summary: Summary) -> list[ThresholdCheck]:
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
