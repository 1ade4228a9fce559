import importlib
import sys

import pytest

CALLEE = """
from typing import NamedTuple
from onlinemt.arrays.kernels import kernel

FACTOR = 2

class Point(NamedTuple):
    x: int
    y: int

@kernel
def scaled(x):
    return FACTOR * x
"""
CALLERS = """
import callee
from callee import Point, scaled
from onlinemt.arrays.kernels import kernel

@kernel
def x(point: Point):
    return point.x  # An attribute with a kernel's name is no call of that kernel.

@kernel
def by_call(point: Point):
    return scaled(x(point))

@kernel
def by_constant(point):
    return callee.FACTOR + 0

@kernel
def apart(point):
    return 7
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Imports the two files afresh. Gives each kernel's result, and the names of those compiled."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(callee, callers):
        (tmp_path / "callee.py").write_text(callee)
        (tmp_path / "callers.py").write_text(callers)
        importlib.invalidate_caches()
        module = importlib.import_module("callers")
        point, kernels = module.Point(x=5, y=1), (module.by_call, module.by_constant, module.apart)
        results = [kernels[0](point), kernels[1](0), kernels[2](0)]
        del sys.modules["callee"], sys.modules["callers"]
        return results, [each.__name__ for each in kernels if each.stats.cache_misses]

    return run


@pytest.mark.parametrize(
    ("old", "new", "results", "compiled"),
    [
        ("import kernel", "import kernel\n# A comment.", [10, 2, 7], []),
        ("FACTOR = 2", "FACTOR = 3", [15, 3, 7], ["by_call", "by_constant"]),
        ("FACTOR * x", "FACTOR + x", [7, 2, 7], ["by_call"]),
        ("x: int\n    y: int", "y: int\n    x: int", [10, 2, 7], ["by_call"]),
        ("return 7", "return 8", [10, 2, 8], ["apart"]),
    ],
)
def test_an_edit_recompiles_just_the_kernels_that_it_affects(run, old, new, results, compiled):
    assert run(CALLEE, CALLERS) == ([10, 2, 7], ["by_call", "by_constant", "apart"])
    assert run(CALLEE.replace(old, new), CALLERS.replace(old, new)) == (results, compiled)
