"""The topics' settings, on a broker of their own."""

import pytest
from kafka import KafkaAdminClient
from kafka.admin import ConfigResource, ConfigResourceType

from onlinemt.errors import CatstreamError, InputError
from streams import topics
from streams.access import Access
from streams.kafka_client import Admin
from tests.kafka_fixtures import service


@pytest.mark.integration
def test_topics_get_their_settings_and_a_changelog_must_be_compacted(tmp_path, monkeypatch):
    monkeypatch.setenv("CATSTREAM_KAFKA_RETENTION_HOURS", "2")
    with service("broker", "--port", 0, log=tmp_path / "log") as broker:
        access = Access(broker.wait_for(r"ready at (\S+)\n")[1])
        client = KafkaAdminClient(**access.client_settings())
        with monkeypatch.context() as patch:
            patch.setenv("CATSTREAM_KAFKA_REPLICATION", "3")
            Admin(access).close()  # The topics exist, so two brokers may be away.
            patch.setattr(topics, "EVENTS", "a-topic-that-is-missing")
            with pytest.raises(InputError, match="from 1 to 1"):
                Admin(access)

        events = ConfigResource(ConfigResourceType.TOPIC, topics.EVENTS)
        found = client.describe_configs([events], config_filter="all")["topic"][topics.EVENTS]
        names = "retention.ms", "min.insync.replicas"
        assert [found[name]["value"] for name in names] == ["7200000", "1"]

        change = {"cleanup.policy": "delete"}
        client.alter_configs([ConfigResource(ConfigResourceType.TOPIC, topics.CHANGELOG, change)])
        client.close()
        with pytest.raises(CatstreamError, match="would delete idle profiles"):
            Admin(access)
