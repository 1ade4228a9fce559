"""The Faust app: its topic, its table and its agents. It is the same on Kafka and embedded.

                          ┌─ request ───▶ translate ─▶ suggestions topic
    events topic ─▶ route ┼─ post-edit ─▶ learn ─────▶ outcomes topic
    (key: profile)    ▲   ├─ session ───▶ track
                      │   └─ command ───▶ manage ────▶ answers topic
                      ▼
               profiles table ─▶ changelog topic

The pipeline sends what gathers in `output`: changelog records, then replies, and only then the
offsets, which is why Faust acknowledges nothing.
"""

from faust import ChannelT, StreamT

from agents.runtime.faust_internals import CallChannel
from agents.runtime.pipeline import Pipeline
from agents.state import batching, handlers, mutations, queries, sequencer
from agents.state.batching import OpenStep
from agents.state.cache import MEMORY_MB
from agents.state.input_record import InputRecord
from agents.state.table import ProfileTable
from onlinemt import Model
from streams import topics
from streams.codec import RefusedError
from streams.commands import Query
from streams.events import PostEdit, Request, SessionEnd, SessionStart

EVICT_SECONDS = 60  # A tenth of the time after which a profile counts as idle.


def declare(
    pipeline: Pipeline, model: Model, on_kafka: bool, memory_mb: int = MEMORY_MB
) -> tuple[ChannelT, ProfileTable]:
    """Declare the data flow on the pipeline's app. Returns its input and its table."""
    app, output, off_loop = pipeline.app, pipeline.output, pipeline.off_loop

    topic = app.topic(topics.EVENTS, key_type=bytes, value_type=bytes, acks=False)
    events = topic if on_kafka else app.channel()
    requests, post_edits, sessions, commands = (CallChannel(app) for _ in range(4))
    channels: dict[type, CallChannel] = {
        Request: requests,
        PostEdit: post_edits,
        SessionStart: sessions,
        SessionEnd: sessions,
    }

    profiles = ProfileTable(app, model, pipeline.store, output, pipeline.partitions, memory_mb)
    app.tables.add(profiles)
    pipeline.every(EVICT_SECONDS, profiles.data.evict_idle)

    @app.agent(events)
    async def route(stream: StreamT) -> None:
        """Pass each event to its agent, in its profile's order, with those of other profiles."""
        async for records in pipeline.read(stream, model.events_in_batch):
            for of_different_profiles in batching.rounds(records):
                steps: list[OpenStep] = []
                for record in of_different_profiles:
                    try:
                        steps += await begin_step(record)
                    except RefusedError as refusal:
                        output.replies.append(record.reject(refusal))
                for kind, batch in batching.due_events(steps):
                    await channels.get(kind, commands).call(batch)
                for state, _ in steps:
                    profiles[state.record.key] = state  # Logs the step to the changelog.
                    output.replies += state.step.all_replies()
            for record in records:
                profiles.expire(record)

    async def begin_step(record: InputRecord) -> list[OpenStep]:
        """The record's step. A record that changes nothing has none, and is answered at once."""
        event = record.decode(pipeline.partitions)
        if isinstance(event, Query):
            output.replies.append(await off_loop(queries.answer, profiles, record, event))
            return []
        if record.key not in profiles.data:
            await off_loop(profiles.get, record.key)  # Recovering a profile can take seconds.
        state = profiles[record.key]
        if state.offset_of(record) <= state.offset:  # Read again after a crash.
            output.replies += profiles.stored_replies(record)
            return []
        state.begin_step(record)
        return [OpenStep(state, sequencer.in_order(state, event))]

    @app.agent(requests)
    async def translate(stream: StreamT) -> None:
        async for batch in stream:
            await off_loop(batching.handle, handlers.translate, batch)
            requests.done()

    @app.agent(post_edits)
    async def learn(stream: StreamT) -> None:
        async for batch in stream:
            await off_loop(batching.handle, handlers.learn, batch)
            post_edits.done()

    @app.agent(sessions)
    async def track(stream: StreamT) -> None:
        async for batch in stream:
            await off_loop(batching.handle, handlers.track_session, batch)
            sessions.done()

    @app.agent(commands)
    async def manage(stream: StreamT) -> None:
        async for batch in stream:
            await off_loop(batching.handle, mutations.execute, batch)
            commands.done()

    return events, profiles
