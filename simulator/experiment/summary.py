"""The summary of an experiment: the totals of its rows, with its tables and warnings."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from onlinemt.scoring.chrf import CHRF_METRIC
from onlinemt.scoring.ter import ter_metric
from simulator.analysis.folder import RunWriter
from simulator.analysis.summary import Summary
from simulator.experiment import comparison, tables
from simulator.experiment.measures import Measures
from simulator.experiment.plan import Plan
from simulator.experiment.tasks import BlockResult
from simulator.report.wording import counted


def summarise(
    plan: Plan,
    blocks: Sequence[BlockResult],
    writer: RunWriter,
    seconds: float,
    about: dict[str, Any],
) -> Summary:
    results, errors, seed = {}, {}, plan.seeds[0]
    for label in (variant.label for variant in plan.variants):
        own = [block for block in blocks if block.label == label]
        errors[label] = [error for block in own for error in block.errors]
        if played := [segment for block in own for segment in block.segments]:
            results[label] = Measures(played, writer.target_language)
    counts = {label: len(each) for label, each in errors.items()}

    summary = writer.summarise(seconds, about | plan.settings, seed)
    if len(plan.seeds) > 1:
        _count_each_segment_once(summary, results)
    intervals = [comparison.against_baseline(results, counts, plan)]
    if len(results) > 1:
        intervals.append(comparison.against_first(results, plan.sampling, seed))
    summary.details["tables"] = tables.tables(results, plan)
    summary.details["intervals"] = msgspec.to_builtins(intervals)
    summary.signatures["chrf"] = CHRF_METRIC.get_signature().format()
    summary.signatures["ter"] = ter_metric().get_signature().format()
    resumed = sum(block.resumed for block in blocks)
    summary.counts = {"errors": sum(counts.values()), "resumed": resumed}
    summary.segments_per_second = max(0.0, summary.segments_per_second - resumed / seconds)
    summary.warnings = list(_warnings(plan, errors, results))
    return summary


def _count_each_segment_once(summary: Summary, results: tables.Results) -> None:
    """The rows have each segment once for each seed, which would make any gain look certain."""
    for label, measures in results.items():
        summary.p_value = summary.modes[label].p_value = measures.p_value(summary.seed) or 1.0


def _warnings(plan: Plan, errors: dict[str, list[str]], results: tables.Results) -> Iterator[str]:
    orders = ({tuple(each.positions) for each in plan.orders(block)} for block in plan.blocks)
    if repeating := sum(len(each) < len(plan.seeds) for each in orders):
        yield (
            f"In {counted(repeating, 'block')}, two seeds drew the same order. "
            "Larger blocks have more documents to shuffle."
        )
    for label, messages in errors.items():
        if messages:
            effect = "Untranslated segments were not" if label in results else "No segment was"
            count = counted(len(messages), "error")
            yield f"{label} had {count}. {effect} scored. The first error: {messages[0]}"
