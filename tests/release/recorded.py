"""What release 0.1.0 stored and answered, and how today's answers are compared with it.

`fixtures/` was written by `write_fixtures.py` and never changes. If a test of this folder fails,
a user's files or programs would fail too: mend the code, or add a migration.
"""

import json
from pathlib import Path

from pytest import approx

FIXTURES = Path(__file__).with_name("fixtures")
# Weights and features are 32-bit floats, whose last digits may differ between processors.
TOLERANCE = {"rel": 1e-3, "abs": 1e-4}


def released(name):
    """What the release answered."""
    return json.loads((FIXTURES / "answers" / f"{name}.json").read_text("utf-8"))


def assert_kept(then, now):
    """`now` may have more keys than `then`, at any depth. All else must be the same."""
    found = list(differences(then, now))
    assert not found, "\n".join([f"{len(found)} differences from the release:", *found[:20]])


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
