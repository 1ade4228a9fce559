"""Replies as the agents send them, with real scores, for tests of what reads replies."""

from functools import cache
from random import Random

from msgspec.structs import replace

from onlinemt.checks import Checker
from onlinemt.profile.settings import Mode
from onlinemt.scoring import Score
from onlinemt.scoring.totals import score_segment
from onlinemt.scoring.verdict import Method
from streams.events import Notice, Outcome, Rejection

START = 1_700_000_000.0
SOURCE = "The sitting is closed."
RIGHT, NEAR, WRONG = "Se levanta la sesión.", "Se cierra la sesión.", "El sentado es cerrado."
NEGATED = "No se levanta la sesión."
MARKUP = '<script>alert(1)</script><img src=x onerror="alert(2)">'

# What an outcome of each learner reports, and the tiles that the live page and a report then have.
LEARNER_TILES = [
    ({"phrases_added": 3, "step": 0.1}, ["Phrase pairs learned"]),
    ({"phrases_added": 0, "step": 0.1}, ["Weight updates"]),
    ({"phrases_added": 0, "step": 0.0}, []),
]


@cache
def scores(baseline, suggestion, reference):
    return score_segment(baseline, suggestion, reference, check=Checker(SOURCE, "en", "es"))


def outcome(translator="ana", seq=0, *, baseline=NEAR, suggestion=RIGHT, reference=RIGHT, **fields):
    """A win, unless told otherwise."""
    before, after, *_ = scores(baseline, suggestion, reference)
    usual = {
        "run": "monday",
        "time": START + seq,
        "profile": translator,
        "segment": seq,
        "mode": Mode.FULL,
        "kind": "faithful",
        "document": "minutes",
        "revision": 0,
        "source": SOURCE,
        "method": Method.OWN,
        "clean_difference": after.bleumix - before.bleumix,
        "match": 0,
        "loss": 0.5,
        "step": 0.1,
        "phrases_added": 1,
        "learned": (("is closed", "se levanta"),),
        "reweighted": (("closed", "cierra", -0.1),),
        "profile_bytes": 1000,
        "latency_ms": {"request": 20.0, "queue": 2.0, "translate": 12.0, "learn": 4.0},
    }
    return Outcome(
        translator=translator,
        seq=seq,
        baseline=baseline,
        suggestion=suggestion,
        reference=reference,
        baseline_score=before,
        suggestion_score=after,
        **usual | fields,
    )


def released(outcome):
    """As release 0.1.0 sent it, without cased matches or checks."""
    scored = outcome.baseline_score, outcome.suggestion_score
    before, after = (Score(each.bleumix, each.statistics, each.edits) for each in scored)
    return replace(outcome, baseline_score=before, suggestion_score=after, method=Method.SHARED)


def difference(outcome):
    return outcome.suggestion_score.bleumix - outcome.baseline_score.bleumix


def notice(kind, at=0.0, run="monday", **fields):
    return Notice(run=run, time=START + at, kind=kind, **fields)


def error(at=0.0, **fields):
    """A system's failure on a translator's event."""
    usual = {"run": "monday", "profile": "ana", "translator": "ana", "reason": "HTTP 429"}
    return Rejection(time=START + at, cause="engine", **usual | fields)


def mixed_outcomes(translators, segments, seed=0):
    """Wins, ties and losses of two kinds of translator."""
    random = Random(seed)
    return [
        outcome(
            f"t{number:05}",
            seq,
            suggestion=random.choice([RIGHT, NEAR, WRONG]),
            kind=("faithful", "lazy")[number % 2],
        )
        for seq in range(segments)
        for number in range(translators)
    ]
