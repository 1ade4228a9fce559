"""Plays the streams of `learners.py` through one learner."""

import os
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple

import msgspec
import psutil
import texts
from neural_runs import kept, load_model, plain

from onlinemt import Mode, Model, Profile, Suggestion, warm_up, wrap_engine
from onlinemt.corpora import Pair
from onlinemt.errors import NoTranslationError
from onlinemt.systems import SystemSpec
from simulator.scenario.kinds import SegmentToEdit, poisoner
from tests.chat_servers import llama_server
from tests.toy import model_of

SEGMENTS, LONGEST = 200, 200  # Of each domain, and in characters: what a small CPU can afford.
TEAM, POISON = 8, "poison"  # As in the scenario `poisoner`, one of eight plants this word.
FULL_BEAM = "google-t5/t5-small,beam=4"  # Reranking needs whole lists.
PROMPTED_EVERY = 10  # Its prompts depend on the post-edits alone, so it may translate a sample.
LEARNERS = {
    **{mode.value: mode for mode in (Mode.RERANK, Mode.WEIGHTS, Mode.GROW, Mode.FULL)},
    "perceptron": Mode.FULL,
    "reranking": Mode.GROW,
    "post-editing": Mode.FULL,
    "neural": Mode.FULL,
    "prompted": Mode.FULL,
}


class Shown(NamedTuple):
    seq: int
    baseline: str
    text: str
    baseline_fails: bool  # A check.
    fails: bool
    translating: float  # CPU seconds.
    learning: float


class Outcomes(msgspec.Struct):
    legal: list[Shown]
    switched: list[Shown]  # Medical text, on the profile that learned the legal text.
    fresh: list[Shown]  # The same, on a new profile.
    poisoned: list[Shown]
    profile_bytes: int
    process_bytes: int


def read_streams(corpora: Path) -> list[list[Pair]]:
    """With plain apostrophes and spaces, or learning the typography would count as a gain."""
    domains = (texts.read(corpora, f"domains-en-fr/{name}") for name in ("legal", "medical"))
    short = ([pair for pair in each if len(pair.source) <= LONGEST] for each in domains)
    return [[p._replace(target=plain(p.target)) for p in each[:SEGMENTS]] for each in short]


def poisoned(pairs: list[Pair]) -> list[Pair]:
    def edit(seq: int, pair: Pair) -> Pair:
        segment = SegmentToEdit(pair.source, "", pair.target, "", seq, Random(seq))
        return pair._replace(target=poisoner(segment, word=POISON))

    return [edit(seq, pair) if seq % TEAM == 1 else pair for seq, pair in enumerate(pairs)]


def play(profile: Profile, pairs: list[Pair], every: int, servers: list) -> list[Shown]:
    def clock() -> float:
        return time.process_time() + sum(sum(each.cpu_times()[:2]) for each in servers)

    shown = []
    for seq, pair in enumerate(pairs):
        source, post_edit = pair.source, pair.target
        if (seq + 1) % every:
            profile.learn(Suggestion(source, ""), post_edit)
            continue
        # A segment that a chat model fails counts as empty, so that the streams stay paired.
        start, suggestion, baseline = clock(), Suggestion(source, ""), ""
        with suppress(NoTranslationError):
            suggestion = profile.translate(source)
        translated = clock()
        with suppress(NoTranslationError):
            baseline = profile.model.translate(source)
        fails = any(profile.checker(source)(baseline)), bool(suggestion.warnings)
        edited, _, learned = clock(), profile.learn(suggestion, post_edit), clock()
        times = translated - start, learned - edited
        shown.append(Shown(seq, plain(baseline), plain(suggestion.text), *fails, *times))
    return shown


@contextmanager
def model_for(name: str, asked: Namespace) -> Iterator[Model]:
    if name == "prompted":
        os.environ["OPENAI_API_KEY"] = "benchmark"
        log = asked.results / "llama-server.log"
        with llama_server(asked.gguf, "benchmark", log) as url, TemporaryDirectory() as folder:
            engine = f"openai:{url},model=local,examples=3,timeout=3600"
            yield wrap_engine(engine, "en", "fr", Path(folder) / "model")
    elif name in ("reranking", "neural"):
        yield load_model("fr", FULL_BEAM)
    elif name == "post-editing":
        with TemporaryDirectory() as folder:
            yield model_of(
                SimpleNamespace(translate=load_model("fr", FULL_BEAM).translate),
                Path(folder),
                languages=("en", "fr"),
            )
    else:
        model = Model.load(asked.model)
        rule = SystemSpec("onlinemt.examples:Perceptron")
        yield rule.load(model) if name == "perceptron" else model


def play_all(name: str, asked: Namespace) -> Outcomes:
    def outcomes() -> Outcomes:
        legal, medical = read_streams(asked.corpora)
        with model_for(name, asked) as model:
            warm_up(model)
            own = psutil.Process()
            every, servers = PROMPTED_EVERY if name == "prompted" else 1, own.children()
            new, run = (
                partial(Profile, model, LEARNERS[name]),
                partial(play, every=every, servers=servers),
            )
            first, second = run(profile := new(), legal), run(profile, medical)
            sizes = profile.nbytes, sum(each.memory_info().rss for each in (own, *servers))
            return Outcomes(first, second, run(new(), medical), run(new(), poisoned(legal)), *sizes)

    return kept(asked.results / f"{name}.json", Outcomes, outcomes)
