"""Erased text leaves every file of the broker and the workers, though they die at each stage."""

import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from kafka.admin import ConfigResource, ConfigResourceType

from streams import topics
from streams.access import Access
from streams.broker import START_SECONDS, Broker, Child, free_port
from streams.commands import Forget, Inspect
from streams.kafka_client import kafka_client
from tests.erasure import KEPT, NAME, SECRETS, found_in, team_events

PATIENCE_SECONDS = 600
TEAM = {"run": "run", "profile": "team"}
# So that it need not wait for minutes to look for old records, and to remove their files.
HASTY = {"log.retention.check.interval.ms": "500", "log.initial.task.delay.ms": "0"}
HASTY |= {"log.segment.delete.delay.ms": "0", "log.cleaner.backoff.ms": "500"}
# A worker that is killed once Kafka has a record of the stage that its first argument names.
WORKER = """
import os, sys
from agents.runtime.worker import WorkerConsumer
from agents.state.changelog import readable_key
from catstream.cli import main

def stage_of(topic, key, value, _):
    if not (key := readable_key(key)):
        return topic
    return "deletion" if value is None else "snapshot" if key.snapshot else key.erases and "intent"

async def send_and_die(self, records, send=WorkerConsumer._send, stage=sys.argv.pop(1)):
    sent = await send(self, records := list(records))
    if stage in (stage_of(*record) for record in records):
        os.kill(os.getpid(), 9)
    return sent

WorkerConsumer._send = send_and_die
main()
"""


def contents(files):
    found = []
    for file in files:
        with suppress(OSError):  # Kafka may be replacing the file.
            found.append(file.read_bytes() if file.is_file() else b"")
    return b"".join(found)


def unnamed_files(worker):
    files = Path(f"/proc/{worker.process.pid}/fd").iterdir()
    return [file for file in files if str(file.resolve()).endswith("(deleted)")]


@pytest.mark.integration
def test_an_erasure_outlasts_its_workers_and_leaves_every_file(
    toy_model_folder, tmp_path, monkeypatch
):
    monkeypatch.setenv("CATSTREAM_KAFKA_COMPACTION_SECONDS", "2")
    monkeypatch.setenv("CATSTREAM_KAFKA_PARTITIONS", "1")
    broker, workers = Broker(tmp_path, free_port(), settings=HASTY), []

    def start_worker(dies_after):
        command = [sys.executable, "-c", WORKER, dies_after, "worker", "--kafka", broker.address]
        log, env = tmp_path / f"{len(workers)}.log", os.environ | {"TMPDIR": str(tmp_path)}
        workers.append(Child([*command, "--model", toy_model_folder], log, env))
        return workers[-1]

    def on_disk():
        indexes = (".index", ".timeindex")  # Large, sparse, and only numbers.
        return contents(file for file in tmp_path.rglob("*") if file.suffix not in indexes)

    async def play():
        await broker.start()
        async with kafka_client(Access(broker.address), timeout=START_SECONDS) as client:
            worker = start_worker("intent")
            for event in team_events(**TEAM):
                await client.send(event)
            await client.ask(Inspect(**TEAM))
            assert found_in(contents(unnamed_files(worker))) == found_in(on_disk()) == SECRETS
            answer = asyncio.create_task(client.ask(Forget(**TEAM, translator=NAME)))
            for stage in "snapshot", "deletion", "catstream-answers", "none":
                assert await worker.wait() == -9, worker.log_tail()
                worker = start_worker(stage)
            assert (await answer).segments == 1

            # Once the last worker has finished, the other topics' retention may end.
            while await client.lag():
                await asyncio.sleep(0.5)
            names = topics.EVENTS, *topics.REPLIES.values()
            ended = [
                ConfigResource(ConfigResourceType.TOPIC, n, {"retention.ms": "1"}) for n in names
            ]
            client.admin.client.alter_configs(ended)
            while found_in(on_disk()) or found_in(contents(unnamed_files(worker))):
                await asyncio.sleep(1)
            assert KEPT[1].encode() in on_disk()
            assert KEPT[1].encode() in contents(unnamed_files(worker))

    try:
        asyncio.run(asyncio.wait_for(play(), PATIENCE_SECONDS))
    finally:
        for each in *workers, broker:
            each.kill()
