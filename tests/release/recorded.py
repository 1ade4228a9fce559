"""What earlier releases stored, and how it is compared with what comes back today.

`fixtures/` has a folder for each release, which never changes. Its `answers/` hold only what no
better learner could change. If a test here fails, a user's files would not open whole: mend the
code, or add a migration.
"""

import json
from pathlib import Path

from pytest import approx

FIXTURES = Path(__file__).with_name("fixtures")
RELEASES = "9d3c322", "7aef060"


def recorded(release, name):
    return json.loads((FIXTURES / release / "answers" / f"{name}.json").read_text("utf-8"))


def read_messages(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def assert_kept(then, now):
    """Compare two JSON values. `now` may have more keys than `then`, at any depth."""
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
    elif now != (approx(then, rel=1e-12, abs=1e-4) if isinstance(then, float) else then):
        yield f"{path}: was {then!r}, is {now!r}"


def given_by_people(terms):
    """Leave out the terms that were inferred from post-edits, since inference may improve."""
    return [term for term in terms if isinstance(term, dict) and term["origin"] != "correction"]
