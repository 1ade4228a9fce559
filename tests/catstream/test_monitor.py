import pytest


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--kafka", "embedded"], "simulate --port"),
        (["--kafka", "no port", "--host", "0.0.0.0"], "CATSTREAM_TOKEN"),
    ],
)
def test_bad_flags_are_refused_before_anything_starts(catstream, monkeypatch, flags, cause):
    monkeypatch.delenv("CATSTREAM_TOKEN", raising=False)
    done = catstream("monitor", *flags)
    assert done.returncode == 2
    assert cause in done.stderr
