"""What release 0.1.0 stored and answered, and how today's answers are compared with it.

`fixtures/` was written by `write_fixtures.py` and never changes. If a test of this folder fails,
a user's files or programs would fail too: mend the code, or add a migration.
"""

import json
import re
from pathlib import Path

from pytest import approx

FIXTURES = Path(__file__).with_name("fixtures")
# Weights and features are 32-bit floats, whose last digits may differ between processors.
TOLERANCE = {"rel": 1e-3, "abs": 1e-4}
# What a learner works out after the upgrade is free to improve, and so are the figures that follow
# from it. These name such fields and metrics.
LEARNED_ANEW = re.compile(
    r"text|learned|reweighted|loss|step|\w*suggestion\w*|\w*(difference|phrases_added)"
    r"|\w+_adaptive|wins|ties|losses|\w*p_value|details|catstream_(corpus_bleu|edit_ratio|pa_\w+)"
)
FIXED_MODES = "static", "rerank", "weights"  # They are the published method, which does not change.


def released(name):
    """What the release answered."""
    return json.loads((FIXTURES / "answers" / f"{name}.json").read_text("utf-8"))


def assert_kept(then, now):
    """`now` may have more keys than `then`, at any depth. All else must be the same."""
    found = list(differences(then, now))
    assert not found, "\n".join([f"{len(found)} differences from the release:", *found[:20]])


def assert_kept_in_form(then, now):
    """As `assert_kept`, but what is learned anew need only keep its fields and their types."""
    assert_kept(in_form(then), in_form(now))


def in_form(value, is_free=False):
    """
    >>> in_form([{"mode": "full", "loss": 0.5, "match": 7}, {"mode": "rerank", "loss": 0.5}])
    [{'mode': 'full', 'loss': 'float', 'match': 7}, {'mode': 'rerank', 'loss': 0.5}]
    """
    if isinstance(value, dict) and value.get("mode") not in FIXED_MODES:
        return {k: in_form(v, is_free or LEARNED_ANEW.fullmatch(k)) for k, v in value.items()}
    if is_free:
        return type(value).__name__
    return list(map(in_form, value)) if isinstance(value, list) else value


def differences(then, now, path=""):
    """
    >>> list(differences({"a": [1, 0.5], "b": 2}, {"a": [3, 0.5000001], "c": 4}))
    ['/a/0: was 1, is 3', '/b: is gone']
    """
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key in now:
                yield from differences(value, now[key], f"{path}/{key}")
            else:
                yield f"{path}/{key}: is gone"
    elif isinstance(then, list) and isinstance(now, list | tuple) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{path}/{index}")
    elif now != (approx(then, **TOLERANCE) if isinstance(then, float) else then):
        yield f"{path}: was {then!r}, is {now!r}"


def without(fields, *names):
    return {name: value for name, value in fields.items() if name not in names}
