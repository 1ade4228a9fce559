"""Plays a stream through one system, and keeps the result so that a long benchmark can resume."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
from neural_texts import DOMAINS, MODEL, NeuralStream

from onlinemt import Model, Profile, warm_up, wrap_engine
from onlinemt.scoring import corpus_bleu, score

PLAIN = str.maketrans("’\u00a0\u202f", "'  ")
T = TypeVar("T")


class Played(msgspec.Struct):
    suggestions: list[str] = []
    seconds: list[float] = []  # Of CPU time, to translate and learn each segment.
    baselines: list[str] = []  # These and the rest are a profile's only.
    profile_bytes: int = 0
    stored_bytes: int = 0


def plain(text: str) -> str:
    """Otherwise learning the typography alone would count as a gain."""
    return text.translate(PLAIN)


def bleu(translations: list[str], references: list[str]) -> float:
    pairs = zip(map(plain, translations), map(plain, references), strict=True)
    statistics = (score(*pair).statistics for pair in pairs)
    return corpus_bleu(list(map(sum, zip(*statistics, strict=True))))


def load_model(language: str) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        model = wrap_engine(f"huggingface:{MODEL}", "en", language, Path(folder) / "model")
    warm_up(model)
    return model


def kept(path: Path, kind: type[T], play: Callable[[], T]) -> T:
    """The result in `path`, which is played first if it is not there."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.encode(play()))
    return msgspec.json.decode(path.read_bytes(), type=kind)


def play_profile(stream: NeuralStream) -> Played:
    """Where the peer runs too, the baseline goes first so that its search is not timed."""
    model, played = load_model(stream.language), Played()
    profile = Profile(model)
    for source, post_edit, _ in stream.pairs:
        if stream.name in DOMAINS:
            model.translate(source)
        start = time.process_time()
        suggestion = profile.translate(source)
        profile.learn(suggestion, post_edit)
        played.seconds.append(time.process_time() - start)
        played.suggestions.append(suggestion.text)
        played.baselines.append(model.translate(source))
    played.profile_bytes, played.stored_bytes = profile.nbytes, len(profile.to_bytes())
    return played


def play_peer(stream: NeuralStream) -> Played:
    """It has a translation memory too: a source that has come before gets its last post-edit."""
    from neural_peer import GradientPeer  # Imports PyTorch, which the other runs do without.

    peer, played, memory = GradientPeer(stream.language), Played(), dict[str, str]()
    for source, post_edit, _ in stream.pairs:
        start = time.process_time()
        played.suggestions.append(memory.get(source) or peer.translate(source))
        peer.learn(source, post_edit)
        played.seconds.append(time.process_time() - start)
        memory[source] = post_edit
    return played
