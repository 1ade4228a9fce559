"""When a profile's snapshot is due, and how it takes the place of the older records."""

from collections.abc import Iterator

from agents.runtime.pipeline import Pipeline
from agents.state.changelog import ChangelogRecord, OutputBatch, is_replaced, split
from agents.state.profile_state import ProfileState
from agents.state.recovery import readable_key
from streams.topics import partition_of

SNAPSHOT_STEPS = 200  # The fewest between two snapshots. Replaying them takes under 0.1 s.
# A larger profile in constant use takes a step for each so many of its segments between two
# snapshots, so that they cost the same per event at any size.
SEGMENTS_PER_STEP = 32
QUIET_SECONDS = 5  # A profile with no event for so long need not wait for those steps.
DELETED_BYTES = 2**22  # At a time: the store overwrites them, and serves nobody else meanwhile.


def is_due(state: ProfileState) -> bool:
    return state.backlog.steps >= max(SNAPSHOT_STEPS, state.stored.segments // SEGMENTS_PER_STEP)


def is_due_when_quiet(state: ProfileState) -> bool:
    backlog = state.backlog
    is_worth_it = backlog.needs_snapshot or backlog.changes >= SNAPSHOT_STEPS
    return is_worth_it and backlog.is_answered and not state.refusal


async def write_snapshot(pipeline: Pipeline, profile: bytes, state: ProfileState) -> OutputBatch:
    """It goes in pieces, with other profiles' output in between.

    Returns the last piece, unwritten: the tombstones of the last step, which must not go before
    that step's replies.
    """
    partition, backlog = partition_of(profile, pipeline.partitions), state.backlog
    backlog.steps = backlog.changes = 0  # One that fails is not tried again at every step.

    def encode() -> list[ChangelogRecord]:
        return list(split(partition, state.changelog_key(profile, snapshot=True), state.to_bytes()))

    for chunk in await pipeline.threads.run(encode):
        await pipeline.writer.write_bulk(OutputBatch(changelog=[chunk]))
    older, last = {}, []
    for encoded, size in (await pipeline.threads.run(pipeline.store.sizes_of, profile)).items():
        if (key := readable_key(encoded)) is None or key.offset < state.offset:
            older[encoded] = size
        elif is_replaced(key, state.offset):
            last.append(ChangelogRecord(partition, encoded, None))
    for batch in deletions(partition, older):
        await pipeline.writer.write(batch)
    backlog.needs_snapshot = False
    return OutputBatch(tombstones=last)


def deletions(partition: int, sizes: dict[bytes, int]) -> Iterator[OutputBatch]:
    """The tombstones for the chunks of these sizes, a few megabytes at a time."""
    batch, total = OutputBatch(), 0
    for key, size in sizes.items():
        batch.tombstones.append(ChangelogRecord(partition, key, None))
        if (total := total + size) >= DELETED_BYTES:
            yield batch
            batch, total = OutputBatch(), 0
    if batch.tombstones:
        yield batch
