"""What is deleted from the store or the swap file leaves no byte behind."""

import os
from random import Random

from agents.state.cache import SwapFile
from agents.state.changelog import ChangelogKey, FileStore, OutputBatch, split
from agents.state.profile_state import ProfileState
from onlinemt import Profile


def test_no_copy_of_a_deleted_row_stays_among_the_rows_that_sqlite_has_moved(tmp_path):
    random, store, records = Random(0), FileStore(tmp_path / "store"), {}
    about = {"snapshot": False, "model": "", "exists": True, "expires": None}
    for turn in range(40):
        records |= {b"run/<%d>" % (30 * turn + n): [] for n in range(30 - len(records))}
        for offset in range(100 * turn, 100 * turn + 100):
            profile = random.choice(list(records))
            value = profile * random.choice([30, 50, 200, 300])
            step = list(split(0, ChangelogKey(profile=profile, offset=offset, **about), value))
            records[profile] += step
            store.write(step)
        deleted = random.choice([profile for profile in records if records[profile]])
        store.save(OutputBatch(tombstones=[r._replace(value=None) for r in records.pop(deleted)]))
        store.probe()
        assert not any(deleted in file.read_bytes() for file in tmp_path.iterdir())
    assert store.profiles() == sorted(profile for profile in records if records[profile])
    store.close()


def test_swapped_states_come_back_whole_and_are_then_overwritten(toy_model):
    def state_of(word, pairs):
        state = ProfileState(toy_model)
        state.stored, state.exists = Profile(toy_model, "static"), True
        for number in range(pairs):
            state.profile.apply(state.profile.study_pair(f"{number}", f"{word} " * 2_000))
        return state

    def holds(word):
        return word.encode() in os.pread(swap._file.fileno(), 2**26, 0)

    swap, states = SwapFile(), {"quimera": state_of("quimera", 40), "hidra": state_of("hidra", 1)}
    for word, state in states.items():
        swapped = swap.write(b"run/ana", state)
        assert holds(word)
        assert swap.take(toy_model, swapped).profile.history == state.profile.history
    kept = swap.write(b"run/bo", states["hidra"])
    swap.scrub()
    assert not holds("quimera")
    assert swap.take(toy_model, kept).profile.history == states["hidra"].profile.history
