"""Writes N-best lists in Moses's format: number ||| translation ||| features ||| score."""

import numpy as np

from onlinemt import features
from onlinemt.limits import MAX_PIECE_WORDS
from onlinemt.model import Model

FEATURES = " ".join(f"{name}= %.6g" for name in features.NAMES[: features.STATIC])
LINE = f"%d ||| %s ||| {FEATURES} ||| %.6g\n"


def moses_list(model: Model, number: int, source: str, size: int) -> str:
    """The features are zero for an engine, and for a segment that is empty or cut in pieces."""
    sentence = model.read(source)
    if model.engine and sentence.words:
        texts, scores = map(list, zip(*model.candidates(source)[:size], strict=True))
        rows = np.column_stack([np.zeros((len(texts), features.STATIC)), scores])
    elif 0 < len(sentence.words) <= MAX_PIECE_WORDS:
        nbest = model.decoder.decode(sentence, model.weights, size)
        texts = [model.write(nbest[rank], sentence) for rank in range(len(nbest))]
        rows = np.column_stack([nbest.features[:, : features.STATIC], nbest.scores])
    else:
        texts, rows = [model.translate(source)], np.zeros((1, features.STATIC + 1))
    lines: dict[str, str] = {}
    for text, row in zip(texts, rows.tolist(), strict=True):
        if text not in lines:
            lines[text] = LINE % (number, text.replace("|||", "&#124;" * 3), *row)
    return "".join(lines.values())
