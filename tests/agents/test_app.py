"""Workers that die at any point, on a changelog kept in a list."""

from collections import deque
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onlinemt
from agents.state import cache, changelog
from agents.state import processor as processors
from agents.state.processor import Processor
from agents.state.sequencer import InputRecord
from agents.state.store import ProfileStore
from streams import codec
from streams.commands import Delete, Export, Seed
from streams.events import Outcome, PostEdit, Rejection, Request, SessionStart, SuggestionReply
from tests import toy

KEY = codec.profile_key("run", "ana")
ABOUT = {"run": "run", "profile": "ana", "translator": "ana", "time": 0}


def session(segments):
    for n, (source, target) in enumerate(toy.document(0, segments)):
        yield Request(**ABOUT, seq=2 * n, segment=n, source=source)
        yield PostEdit(**ABOUT, seq=2 * n + 1, segment=n, text=target)


class Log:
    def __init__(self, model):
        self.model, self.changelog, self.offset = model, {}, 0
        self.restart()

    def restart(self, model=None, **options):
        store = ProfileStore()
        store.write(self.changelog.values())
        self.processor = Processor(model or self.model, store, **options)

    def work(self, event, offset, time=0, key=KEY):
        payload = event if isinstance(event, bytes) else codec.encode(event)
        return self.processor.work(deque([InputRecord(0, offset, time, key, payload)]))

    def write(self, entries):
        for entry in entries:
            self.changelog[entry.key] = entry
            if entry.value is None:
                del self.changelog[entry.key]

    def play(self, events, **options):
        replies = []
        for event in events:
            work = self.work(event, self.offset, **options)
            self.write(work.entries + work.obsolete)
            replies += work.replies
            self.offset += 1
        return replies


def gist(replies):
    suggestions = {r.seq: r.text for r in replies if isinstance(r, SuggestionReply)}
    return suggestions | {r.seq: (r.loss, r.step) for r in replies if isinstance(r, Outcome)}


@pytest.fixture(scope="module")
def quiet(toy_model):
    return gist(Log(toy_model).play(session(15)))


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_a_worker_may_die_between_any_two_writes(toy_model, quiet, seed):
    random, log, events, replies = Random(seed), Log(toy_model), list(session(15)), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(processors, "SNAPSHOT_STEPS", 5)
        patch.setattr(changelog, "MAX_RECORD_BYTES", 900)
        committed = offset = 0
        while offset < len(events):
            work, lasts = log.work(events[offset], offset), random.choice([0, 1, 2, *[3] * 9])
            log.write(work.entries if lasts else work.entries[: random.randint(0, 3)])
            replies += work.replies if lasts >= 2 else []
            if lasts < 3:
                log.restart()
                offset = committed
                continue
            log.write(work.obsolete)
            offset += 1
            committed = random.choice([committed, offset])
        log.offset = offset
        (held,) = log.play([Export(run="run", profile="ana")])
    assert gist(replies) == quiet
    assert [pair[:2] for pair in held.pairs] == toy.document(0, 15)


@given(st.randoms(use_true_random=False))
def test_duplicates_and_any_order_change_nothing(toy_model, quiet, random):
    events = list(session(15))
    events += random.sample(events, 10)
    random.shuffle(events)
    assert gist(Log(toy_model).play(events)) == quiet


def test_snapshots_keep_the_changelog_short_and_its_records_small(toy_model):
    log = Log(toy_model)
    log.play(session(350))
    assert len(log.changelog) <= processors.SNAPSHOT_STEPS
    pairs = tuple((f"{n}" * 3_000, "x" * 10_000) for n in range(20))
    log.play(Seed(run="run", profile="ana", pairs=pairs) for _ in range(10))
    labels = [changelog.read_label(key) for key in log.changelog]
    assert max(label.parts for label in labels) > 1
    assert max(len(entry.value) for entry in log.changelog.values()) < 1_000_000
    log.restart()
    assert log.play([Export(run="run", profile="ana")])[0].segments == 550


def test_an_idle_profile_leaves_memory_and_comes_back_whole(toy_model, quiet, monkeypatch):
    log, events = Log(toy_model), list(session(15))
    replies = log.play(events[:15])
    monkeypatch.setattr(cache, "IDLE_SECONDS", -1)
    log.processor.cache.drop_stale()
    assert (log.processor.cache.nbytes, len(log.processor.cache.cached)) == (0, 0)
    assert gist(replies + log.play(events[15:])) == quiet


def test_a_profile_is_not_resumed_on_another_model(toy_model, tmp_path):
    log, events = Log(toy_model), list(session(2))
    log.play(events[:2])
    log.restart(onlinemt.train(toy.pairs(30), "en", "es", tmp_path / "model"))
    (refusal,) = log.play(events[2:3])
    assert (refusal.cause, toy_model.fingerprint in refusal.reason) == ("model", True)
    log.play([Delete(run="run", profile="ana")])
    assert isinstance(log.play(events[:1])[0], SuggestionReply)


def test_a_runs_profiles_expire(toy_model):
    log = Log(toy_model)
    log.play([SessionStart(**ABOUT, seq=0, expires_after=10)], time=1)
    assert log.changelog
    log.play([b"junk"], time=1_000, key=b"other/bo")
    assert not log.changelog


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b"\x80\x04junk", "malformed"),
        (b'{"type": "request", "run": "run"}', "malformed"),
        (b"[" * 100_000, "malformed"),
        (b'{"version": 2, "type": "telepathy"}', "version"),
        (b" " * 500_001, "too-large"),
        (codec.encode(SessionStart(**ABOUT | {"profile": "bo"}, seq=0)), "malformed"),
    ],
    ids=range(6),
)
def test_a_bad_event_is_rejected_and_the_stream_goes_on(toy_model, payload, cause):
    rejection, suggestion = Log(toy_model).play([payload, next(session(1))])
    assert (type(rejection), rejection.cause, type(suggestion)) == (
        Rejection,
        cause,
        SuggestionReply,
    )
