"""Plays a stream through the learner and its peer, and keeps the result for a later run."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
from neural_texts import MODEL, NeuralStream

from onlinemt import Model, Profile, warm_up, wrap_engine
from onlinemt.scoring import corpus_bleu, score

PLAIN = str.maketrans("’\u00a0\u202f", "'  ")
T = TypeVar("T")


class Played(msgspec.Struct):
    suggestions: list[str] = []
    seconds: list[float] = []  # Of CPU time, to translate and learn each segment.


class Run(msgspec.Struct):
    full: Played
    peer: Played | None
    baselines: list[str] = []
    profile_bytes: int = 0  # Of `full`.
    stored_bytes: int = 0


def plain(text: str) -> str:
    """Otherwise learning the typography alone would count as a gain."""
    return text.translate(PLAIN)


def bleu(translations: list[str], references: list[str], is_cased: bool = False) -> float:
    scores = map(score, map(plain, translations), map(plain, references))
    statistics = (each.cased_statistics if is_cased else each.statistics for each in scores)
    return corpus_bleu(list(map(sum, zip(*statistics, strict=True))))


def load_model(language: str, name: str = MODEL) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        model = wrap_engine(f"huggingface:{name}", "en", language, Path(folder) / "model")
    warm_up(model)
    return model


def kept(path: Path, kind: type[T], play: Callable[[], T]) -> T:
    """The result in `path`, which is played first if it is not there."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.encode(play()))
    return msgspec.json.decode(path.read_bytes(), type=kind)


def play(stream: NeuralStream, has_peer: bool, name: str = MODEL) -> Run:
    """The profiles take turns at each segment, so that the machine's speed is the same for both.

    The baseline goes first, so that its search is not timed.
    """
    model = load_model(stream.language, name)
    run = Run(full=Played(), peer=Played() if has_peer else None)
    players = [(full := Profile(model), run.full)]
    if run.peer:
        from neural_peer import peer_profile  # Imports PyTorch, which the other runs do without.

        players.append((peer_profile(model), run.peer))
    for number, (source, post_edit, _) in enumerate(stream.pairs):
        run.baselines.append(model.translate(source))
        for profile, played in players[:: 1 if number % 2 else -1]:
            start = time.process_time()
            suggestion = profile.translate(source)
            profile.learn(suggestion, post_edit)
            played.seconds.append(time.process_time() - start)
            played.suggestions.append(suggestion.text)
    run.profile_bytes, run.stored_bytes = full.nbytes, len(full.to_bytes())
    return run
