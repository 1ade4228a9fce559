"""A translator's twin, who post-edits the baseline as the translator does the suggestion."""

import random
import sys
from copy import deepcopy

import numpy as np

from simulator.scenario.kinds import KINDS, Behaviour, SegmentToEdit, behaviour
from simulator.scenario.schema import Kind

# These kinds read no suggestion.
BLIND = ("faithful", "terminology", "typos", "poisoner", "misaligned", "drifting")


def twin(kind: Kind) -> Behaviour | None:
    """Make a second copy of a kind, or None for one that writes the same whatever it is shown.

    A user's kind may keep state. So its twin has its own copy of the options and of the file or
    package, and leaves the global random generators where the translator will find them.
    """
    if kind.kind in KINDS:
        return None if kind.kind in BLIND else behaviour(kind)
    copied = _loaded_afresh(deepcopy(kind))

    def post_edit(segment: SegmentToEdit) -> str:
        ours, numpys = random.getstate(), np.random.get_state()
        try:
            return copied(segment)
        finally:
            random.setstate(ours)
            np.random.set_state(numpys)

    return post_edit


def _loaded_afresh(kind: Kind) -> Behaviour:
    """Load a kind while its package is hidden from `import`. A file is run afresh anyway."""
    place = kind.kind.rpartition(":")[0]
    package = None if place.endswith(".py") else place.partition(".")[0]
    names = [name for name in list(sys.modules) if name.partition(".")[0] == package]
    hidden = {name: sys.modules.pop(name) for name in names}
    try:
        return behaviour(kind)
    finally:
        sys.modules.update(hidden)
