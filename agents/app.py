"""The Faust app: its topic, its table and its agents. It is the same on Kafka and embedded.

                          ┌─ request ───▶ translate ─▶ suggestions topic
    events topic ─▶ route ┼─ post-edit ─▶ learn ─────▶ outcomes topic
    (key: profile)    ▲   ├─ session ───▶ track
                      │   └─ command ───▶ manage ────▶ answers topic
                      ▼
               profiles table ─▶ changelog topic

Each profile's records are processed in order, and apart from other profiles'. The pipeline sends
what a record gives: changelog records, then replies, and only then its offset, which is why Faust
acknowledges nothing.
"""

from functools import partial

from faust import ChannelT, StreamT

from agents.runtime import batching
from agents.runtime.baselines import BaselinePrefetcher
from agents.runtime.faust_internals import CallChannel
from agents.runtime.pipeline import Pipeline
from agents.state import handlers, mutations, queries, recovery, sequencer
from agents.state.cache import MEMORY_MB
from agents.state.changelog import OutputBatch
from agents.state.input_record import InputRecord
from agents.state.models import Models
from agents.state.table import ProfileTable
from streams import topics
from streams.commands import ListProfiles, Query
from streams.events import PostEdit, Request, SessionEnd, SessionStart


def declare(
    pipeline: Pipeline, models: Models, on_kafka: bool, memory_mb: int = MEMORY_MB
) -> tuple[ChannelT, ProfileTable]:
    """Declare the data flow on the pipeline's app. Returns its input and its table."""
    app, run = pipeline.app, pipeline.threads.run
    dispatch = partial(batching.dispatch, pipeline.threads)

    topic = app.topic(topics.EVENTS, key_type=bytes, value_type=bytes, acks=False)
    events = topic if on_kafka else app.channel()
    requests, post_edits, sessions, commands = (CallChannel(app) for _ in range(4))
    channels: dict[type, CallChannel] = {
        Request: requests,
        PostEdit: post_edits,
        SessionStart: sessions,
        SessionEnd: sessions,
    }

    profiles = ProfileTable(pipeline, models, memory_mb)
    app.tables.add(profiles)
    baselines = BaselinePrefetcher(pipeline.threads)
    pipeline.keep_running(baselines.run())

    @app.agent(events)
    async def route(stream: StreamT) -> None:
        async for event in stream.events():
            await pipeline.submit(event.message, process)

    async def process(record: InputRecord) -> OutputBatch:
        """Pass the record's event to its agent, in its translator's order, and log the step."""
        await profiles.expire(record)
        event = record.decode(pipeline.partitions)
        if isinstance(event, ListProfiles):
            return OutputBatch(replies=[await run(queries.list_profiles, profiles, record, event)])
        state = await profiles.load(record)
        if isinstance(event, Query):
            return OutputBatch(replies=[await run(queries.answer, state, event, models)])
        if (offset := state.offset_of(record)) <= state.offset:  # Read again after a crash.
            replies = await run(recovery.replies_at, pipeline.store, record.key, offset)
            return OutputBatch(replies=replies)
        state.begin_step(record)
        for due in sequencer.in_order(state, event):
            await baselines.before(state, due)
            await channels.get(type(due), commands).call((state, due))
            baselines.after(state, due)
        return await profiles.log_step(record.key, state)

    @app.agent(requests)
    async def translate(stream: StreamT) -> None:
        async for call in stream:
            await dispatch(handlers.translate, requests, call)

    @app.agent(post_edits)
    async def learn(stream: StreamT) -> None:
        async for call in stream:
            await dispatch(handlers.learn, post_edits, call)

    @app.agent(sessions)
    async def track(stream: StreamT) -> None:
        async for call in stream:
            await dispatch(handlers.track_session, sessions, call)

    @app.agent(commands)
    async def manage(stream: StreamT) -> None:
        async for call in stream:
            await dispatch(mutations.execute, commands, call)

    return events, profiles
