"""Writes N-best lists in Moses's format: number ||| translation ||| features ||| score."""

from collections.abc import Iterable

import msgspec
import numpy as np

from onlinemt.engines import Candidate
from onlinemt.engines.model import EngineModel
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.phrase_based.features import COUNT
from onlinemt.phrase_based.model import PhraseModel
from onlinemt.phrase_based.moses import PLACES
from onlinemt.profile.model import Model

# The features have the names and signs that they have in an exported moses.ini.
COLUMNS = [first + k for first, size, _ in PLACES.values() for k in range(size)]
SIGNS = [sign for _, size, sign in PLACES.values() for _ in range(size)]
SCORES = " ".join(f"{name}={' %s' * size}" for name, (_, size, _) in PLACES.items()) + " ||| %s\n"


def moses_list(model: Model, number: int, source: str, size: int) -> str:
    """The features are zero for an engine, and for a segment that is empty or cut in pieces."""
    protected = model.protect(source)
    sentence = model.tokenize(protected.text)
    texts: Iterable[str]
    if isinstance(model, PhraseModel) and 0 < len(sentence.words) <= MAX_PIECE_WORDS:
        nbest = model.decoder.decode(sentence, model.weights, size)
        texts = map(model.detokenizer(sentence), nbest)
        values, scores = nbest.features, nbest.scores
    else:
        found = [Candidate(model.best(protected.text), 0.0)]
        if isinstance(model, EngineModel) and sentence.words:
            found = model.candidates(protected.text)[:size]
        texts, scores = (text for text, _ in found), np.array([score for _, score in found])
        values = np.zeros((len(found), COUNT))
    rows = np.column_stack([values[:, COLUMNS] * SIGNS, scores]).astype(float).round(4)
    numbers = msgspec.json.encode(rows.ravel().tolist()).decode()[1:-1]  # Far quicker than `%g`.
    tails = (SCORES * len(rows) % tuple(numbers.split(","))).splitlines(keepends=True)
    lines: dict[str, str] = {}
    for text, tail in zip(map(protected.restore, texts), tails, strict=True):
        lines.setdefault(text, f"{number} ||| {text.replace('|||', '&#124;' * 3)} ||| {tail}")
    return "".join(lines.values())
