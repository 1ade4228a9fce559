import pytest

from simulator.analysis.folder import RunWriter
from simulator.analysis.rows import Row
from tests.browser import browser, page  # noqa: F401
from tests.replies import START


@pytest.fixture
def write_run(tmp_path):
    """Writes the folder of a run with these outcomes, and these fields in its summary."""

    def write(outcomes, name="run", settings=(("kafka", "embedded"),), **fields):
        with RunWriter(tmp_path / name, "es") as writer:
            for outcome in outcomes:
                writer.add(Row.of(outcome, START))
            summary = writer.summarise(10.0, dict(settings))
            for field, value in fields.items():
                setattr(summary, field, value)
            writer.finish(summary)
        return tmp_path / name

    return write
