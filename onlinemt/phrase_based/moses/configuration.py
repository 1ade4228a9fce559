"""The weights in a moses.ini, and a moses.ini for an exported model."""

from pathlib import Path

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.errors import InputError
from onlinemt.formats.corpora.files import lines
from onlinemt.phrase_based import features as f

# Each of Moses's features: its first place among ours, how many it may fill, and its sign there.
PLACES = {
    "TranslationModel0": (0, f.BEFORE, 1),
    "LexicalReordering0": (f.BEFORE, f.STORED - f.BEFORE, 1),
    "PhrasePenalty0": (f.PHRASES, 1, 1),
    "WordPenalty0": (f.WORDS, 1, -1),
    "UnknownWordPenalty0": (f.COPIED, 1, -100),
    "Distortion0": (f.DISTORTION, 1, -1),
    "LM0": (f.LANGUAGE_MODEL, 1, 1),
}
TEMPLATE = """\
[input-factors]
0

[mapping]
0 T 0

[distortion-limit]
{distortion_limit}

[search-algorithm]
1

[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
PhraseDictionaryMemory name=TranslationModel0 num-features={scores} path=phrase-table {factors}
LexicalReordering name=LexicalReordering0 num-features=6 type={type} path=reordering-table {factors}
Distortion
KENLM name=LM0 factor=0 path=lm.arpa

[weight]
"""


def read_weights(path: Path) -> Array:
    weights, section = np.zeros(f.COUNT, np.float32), ""
    for number, line in enumerate(map(str.strip, lines(path)), 1):
        if line.startswith("["):
            section = line
        elif section == "[weight]" and line and not line.startswith("#"):
            name, _, values = line.partition("=")
            if name not in PLACES:
                raise InputError(f"{path}, line {number}: {name} is none of {', '.join(PLACES)}")
            first, most, sign = PLACES[name]
            try:
                given = sign * np.asarray_chkfinite(values.split(), float)
                weights[first : first + min(most, len(given))] = given
            except ValueError:
                raise InputError(f"{path}, line {number}: expected up to {most} numbers") from None
    if not weights.any():
        raise InputError(f"{path} has no weights under [weight]")
    weights = f.normalised(weights)
    weights[f.COPIED] = f.UNTUNED[f.COPIED]  # A word that must be copied is so on every path.
    return weights


def configuration(weights: Array, distortion_limit: int) -> str:
    return TEMPLATE.format(
        distortion_limit=distortion_limit,
        scores=f.BEFORE,
        type="wbe-msd-bidirectional-fe-allff",
        factors="input-factor=0 output-factor=0",
    ) + "".join(
        f"{name}= {' '.join(f'{weight / sign:.6g}' for weight in weights[first : first + size])}\n"
        for name, (first, size, sign) in PLACES.items()
    )
