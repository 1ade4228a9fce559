import pytest

from agents.monitor.totals import QuantileSketch


def test_latency_quantiles_are_right_to_two_percent():
    sketch = QuantileSketch()
    for milliseconds in range(1, 1001):
        sketch.add(milliseconds)
    assert sketch.quantile(0.5) == pytest.approx(500, rel=0.02)
    assert sketch.quantile(0.99) == pytest.approx(990, rel=0.02)
