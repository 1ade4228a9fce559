"""Says which of several runs is better, how surely, and what differed between them."""

from collections.abc import Iterator, Sequence
from typing import Any

from simulator.report.pairing import ComparedRun, PairedTest, paired_test
from simulator.report.wording import SIGNIFICANT, counted, fixed, listed, p_phrase, signed

FIRST_SETTINGS = ("model", "engine", "system", "mode", "corpus")  # The likeliest causes.
NOT_SETTINGS = ("version", "description", "fingerprint", "modes", "thresholds")
NAMED_SETTINGS = 3  # In the first sentence.


def findings(runs: Sequence[ComparedRun]) -> list[str]:
    """Sentences, of which the first gives the answer."""
    best, *others = ranked(runs)
    contests = [(other, test) for other in others if (test := paired_test(best, other))]
    if not contests:
        cause = "no segment has the same source and post-edit in the first and another"
        return [f"These runs cannot be ranked: {cause}. They {_differ(runs)}.", *_cautions(runs)]
    rival, test = contests[0]
    if test.mean < 0:  # They share other segments with each other than with the first.
        best, rival, test = rival, best, paired_test(rival, best) or test
    unranked = [run.name for run in runs[1:] if not paired_test(run, runs[0])]
    return [
        f"{_verdict(best, rival, test, is_of_many=len(others) > 1)}; "
        f"the two {_differ([best, rival])}.",
        *_evidence(best, rival, test),
        *(f"{name} shares no segment with the first run, and is not ranked." for name in unranked),
        *_cautions(runs),
    ]


def ranked(runs: Sequence[ComparedRun]) -> list[ComparedRun]:
    """The first run and those that share segments with it, by their suggestions, best first."""
    leads = {run: test.mean for run in runs[1:] if (test := paired_test(run, runs[0]))}
    leads = {runs[0]: 0.0} | leads
    return sorted(leads, key=leads.__getitem__, reverse=True)


def differing_settings(runs: Sequence[ComparedRun]) -> dict[str, list[Any]]:
    """Each run's value, for the settings that all of them record and that are not the same."""
    settings = [_settings_of(run) for run in runs]
    names = [name for name in settings[0] if all(name in each for each in settings)]
    tests = [paired_test(run, runs[0]) for run in runs[1:]]
    if all(test and test.has_same_baseline for test in tests):
        names.remove("model")  # It is one model, in several folders.
    values = {name: [each[name] for each in settings] for name in names}
    return {name: row for name, row in values.items() if row.count(row[0]) < len(row)}


def _settings_of(run: ComparedRun) -> dict[str, Any]:
    stored = dict(run.summary.settings)
    merged = stored.pop("scenario", {}) | stored | {"mode": run.mode, "seed": run.summary.seed}
    merged |= merged.pop("learner", {})
    kept = {name: value for name, value in merged.items() if name not in NOT_SETTINGS}
    return dict.fromkeys(FIRST_SETTINGS) | kept


def _differ(runs: Sequence[ComparedRun]) -> str:
    names = list(differing_settings(runs))
    if len(names) > NAMED_SETTINGS + 1:
        names[NAMED_SETTINGS:] = [f"{len(names) - NAMED_SETTINGS} more settings"]
    return f"differ in {listed(names)}" if names else "record the same settings"


def _verdict(best: ComparedRun, rival: ComparedRun, test: PairedTest, is_of_many: bool) -> str:
    if not any(test.differences):
        return f"{best.name} and {rival.name} score the same on every segment that they share"
    p = p_phrase(test.p_value)
    other = f"the next best, {rival.name}" if is_of_many else rival.name
    if test.p_value < SIGNIFICANT:
        return f"{best.name} is better than {other}, and that is unlikely to be chance ({p})"
    return f"{best.name} is not clearly better than {other}: its lead could be chance ({p})"


def _evidence(best: ComparedRun, rival: ComparedRun, test: PairedTest) -> Iterator[str]:
    wins, losses = (sum(sign * each > 0 for each in test.differences) for sign in (1, -1))
    yield (
        f"On {counted(test.segments, 'shared segment')}, the suggestions of {best.name} score "
        f"{fixed(test.mean, 2)} BLEUMIX more per segment. They win {wins:,} and lose {losses:,}."
    )
    if not test.has_same_baseline:
        gains = (f"{signed(run.summary.gain, 2)} in {run.name}" for run in (best, rival))
        yield (
            "Their baselines differ, so what each gains per segment on its own baseline "
            f"({', '.join(gains)}) does not rank them."
        )


def _cautions(runs: Sequence[ComparedRun]) -> Iterator[str]:
    for run in runs:
        if len(run.summary.modes) > 1:
            yield f"{run.name} holds several modes, and only its last, {run.mode}, is compared."
        if run.summary.interrupted:
            yield f"{run.name} was interrupted."
        if errors := run.summary.counts.get("errors"):
            yield f"{run.name} had {counted(errors, 'error')}, whose segments are not scored."
