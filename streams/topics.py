"""The topics, and the runs in which real translators' profiles are kept on them.

One name is a separate profile in each language pair. The run `serve` holds the profile of the pair
that was the default when the name was first used. Any other pair's is in that pair's own run.
"""

from functools import lru_cache

from kafka.partitioner import murmur2

from onlinemt.text.languages import LanguagePair, normal
from streams.commands import Answer
from streams.events import Message, Notice, Outcome, Rejection, SuggestionReply

GROUP = "catstream"  # The workers' consumer group.

EVENTS = "catstream-events"
CHANGELOG = "catstream-profiles-changelog"
REPLIES: dict[type[Message], str] = {
    SuggestionReply: "catstream-suggestions",
    Outcome: "catstream-outcomes",
    Rejection: "catstream-rejects",
    Notice: "catstream-notices",
    Answer: "catstream-answers",
}

PARTITIONS = 12  # Shared evenly by 1, 2, 3, 4, 6 or 12 workers.
REPLICATION = 3  # Or as many as there are brokers. One may then fail while two take writes.
RETENTION_HOURS = 168  # Kafka's default.
# The longest that a deleted record stays in the changelog. Confluent Cloud allows no less.
COMPACTION_SECONDS = 6 * 3600

# Profiles expire by the time of events, which must not depend on a client's clock.
EVENTS_CONFIG = {"message.timestamp.type": "LogAppendTime"}
# Only closed segments are compacted, so they are kept as short as Confluent Cloud allows. A
# tombstone need only outlast the reading of its partition.
CHANGELOG_CONFIG = {
    "cleanup.policy": "compact",
    "segment.bytes": str(50 * 2**20),
    "segment.ms": "600000",
    "min.cleanable.dirty.ratio": "0.3",
    "delete.retention.ms": "600000",
}


@lru_cache(2**16)
def partition_of(key: bytes, partitions: int) -> int:
    """Return the partition to which Kafka's Java client would send `key`."""
    return (murmur2(key) & 0x7FFFFFFF) % partitions


RUN = "serve"  # Keeps real translators' profiles apart from simulated ones on the same cluster.


def run_of_pair(pair: LanguagePair) -> str:
    """Name the run that keeps a language pair's own profiles.

    >>> run_of_pair(LanguagePair("en", "pt_BR"))
    'serve:en|pt-br'
    """
    return f"{RUN}:{normal(pair.source)}|{normal(pair.target)}"


def is_of_a_pair(run: str) -> bool:
    return run.startswith(f"{RUN}:") and "|" in run
