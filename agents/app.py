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
from agents.state.cache import MEMORY_MB
from agents.state.input_record import InputRecord
from agents.state.table import ProfileTable
from onlinemt import Model
from streams import topics
from streams.codec import RefusedError, key_of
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
    channels = {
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
        """Process one record at a time, in each profile's order."""
        async for records in pipeline.read(stream, model.events_in_batch):
            for of_different_profiles in batching.rounds(records):
                if len(of_different_profiles) > 1:
                    await off_loop(batching.prepare, profiles, of_different_profiles)
                for record in of_different_profiles:
                    try:
                        await process(record)
                    except RefusedError as refusal:
                        output.replies.append(record.reject(refusal))
            for record in records:
                profiles.expire(record)

    async def process(record: InputRecord) -> None:
        event = record.decode(pipeline.partitions)
        if isinstance(event, Query):
            output.replies.append(await off_loop(queries.answer, profiles, record, event))
            return
        if record.key not in profiles.data:
            await off_loop(profiles.get, record.key)  # Recovering a profile can take seconds.
        state = profiles[record.key]
        if record.offset <= state.offset:  # Read again after a crash, perhaps still unanswered.
            output.replies += profiles.stored_replies(record)
            return
        state.begin_step(record)
        for due in sequencer.in_order(state, event):
            await channels.get(type(due), commands).call(due)
        profiles[record.key] = state  # Logs the step to the changelog.
        output.replies += state.step.all_replies()

    @app.agent(requests)
    async def translate(stream: StreamT) -> None:
        async for request in stream:
            await off_loop(handlers.translate, profiles[key_of(request)], request)
            requests.done()

    @app.agent(post_edits)
    async def learn(stream: StreamT) -> None:
        async for post_edit in stream:
            await off_loop(handlers.learn, profiles[key_of(post_edit)], post_edit)
            post_edits.done()

    @app.agent(sessions)
    async def track(stream: StreamT) -> None:
        async for session in stream:
            await off_loop(handlers.track_session, profiles[key_of(session)], session)
            sessions.done()

    @app.agent(commands)
    async def manage(stream: StreamT) -> None:
        async for command in stream:
            await off_loop(mutations.execute, profiles[key_of(command)], command)
            commands.done()

    return events, profiles
