"""The Faust app: its topic, its table and its agents. It is the same on Kafka and embedded.

                                       ┌─ request ───▶ translate ─▶ suggestion ─▶ translator
    simulator ─▶ events topic ─▶ route ┼─ post-edit ─▶ learn ─────▶ outcome ────▶ monitor, report
    or gateway   (key: profile)    ▲   ├─ session ───▶ track
                                   │   └─ command ───▶ manage ────▶ answer ─────▶ gateway
                                   ▼
                            profiles table ─▶ changelog topic

Each profile's records are processed in order, and apart from other profiles'. For each record the
pipeline sends the changelog records, then the replies, and only then commits the offset. That is
why Faust acknowledges nothing itself.
"""

from functools import partial

from faust import ChannelT, StreamT

from agents.processing import batching
from agents.processing.faust_internals import CallChannel
from agents.processing.pipeline import Pipeline
from agents.processing.table import MEMORY_MB, ProfileTable
from agents.state import handlers
from agents.state.changelog import OutputBatch
from agents.state.commands import execute
from agents.state.models import Models
from agents.state.profile_state import ProfileState
from agents.state.steps import InputRecord
from streams import topics
from streams.commands import Mutation, Query
from streams.events import Event, PostEdit, Request, SessionEnd, SessionStart


def declare(
    pipeline: Pipeline, models: Models, on_kafka: bool, memory_mb: int = MEMORY_MB
) -> tuple[ChannelT, ProfileTable]:
    """Declare the data flow on the pipeline's app, and return its input and its table."""
    app, dispatch = pipeline.app, partial(batching.dispatch, pipeline.threads)

    topic = app.topic(topics.EVENTS, key_type=bytes, value_type=bytes, acks=False)
    events = topic if on_kafka else app.channel()
    requests, post_edits, sessions, commands = (CallChannel(app) for _ in range(4))
    profiles = ProfileTable(pipeline, models, memory_mb)
    app.tables.add(profiles)
    baselines = batching.BaselinePrefetcher(pipeline.threads)
    pipeline.keep_running(baselines.run())

    @app.agent(events)
    async def route(stream: StreamT) -> None:
        async for event in stream.events():
            await pipeline.submit(event.message, process)

    async def process(record: InputRecord) -> OutputBatch | None:
        await profiles.expire(record)
        event = record.decode(pipeline.partitions)
        if isinstance(event, Query):
            return await profiles.answer(record, event)
        return await profiles.take_step(record, event, pass_to_agent)

    async def pass_to_agent(state: ProfileState, event: Event | Mutation) -> None:
        match event:
            case Request():
                await requests.call((state, event))
                baselines.add(state, event)
            case PostEdit():
                await baselines.hand_over(state, event)
                await post_edits.call((state, event))
            case SessionStart() | SessionEnd():
                await sessions.call((state, event))
            case _:
                await commands.call((state, event))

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
            await dispatch(execute, commands, call)

    return events, profiles
