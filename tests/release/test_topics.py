"""A worker and a monitor go on from the release's topics, on a real broker."""

import time

import pytest

from tests.kafka_fixtures import service
from tests.release import cluster, listings, run_use
from tests.release.command_line import invoke
from tests.release.recorded import FIXTURES, assert_kept_in_form, differences, in_form, released
from tests.serving import Server

pytestmark = pytest.mark.integration
CATCH_UP_SECONDS = 60


@pytest.fixture(scope="module")
def probes():
    return Server(f"http://127.0.0.1:{cluster.free_port()}")


@pytest.fixture(scope="module")
def topics(tmp_path_factory, probes):
    logs = tmp_path_factory.mktemp("logs")
    flags = "--memory", 64, "--host", "127.0.0.1", "--port", probes.url.rpartition(":")[2]
    with cluster.empty_cluster(logs) as topics:
        cluster.restore(topics, FIXTURES / "topics")
        with cluster.worker_on(topics, FIXTURES / "models/plain", logs, *flags):
            yield topics


def test_a_worker_replies_as_the_release_did(topics):
    assert_kept_in_form(released("topics"), cluster.by_profile(topics.replies()))


def test_a_post_edit_is_judged_against_what_the_release_showed(topics):
    then, now = released("topics"), cluster.by_profile(topics.replies())
    shown = {each["segment"]: each["text"] for each in then["suggestion team"]}
    judged = {each["segment"]: each["suggestion"] for each in now["outcome team"]}
    assert [judged[segment] for segment in (2, 6)] == [shown[2], shown[6]]


def test_each_kind_of_reply_keeps_its_topic(topics):
    for kind, topic in cluster.REPLY_TOPICS.items():
        assert {reply["type"] for reply in topics.replies(topic)} == {kind}


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_a_workers_probes_answer(topics, probes, path):
    assert probes.call("GET", path).status == 200


def test_the_monitor_gives_the_metrics_that_the_release_gave(topics, tmp_path):
    then, bearer = released("metrics"), {"Authorization": "Bearer secret"}
    flags = "--kafka", topics.address, "--host", "127.0.0.1", "--port", 0, "--token", "secret"
    with service("monitor", *flags, log=tmp_path / "log") as running:
        monitor = Server(running.wait_for(r"http://\S+")[0])

        def scrape():
            text = monitor.call("GET", "/metrics", headers=bearer).body.decode()
            return listings.metrics(text, cluster.RUN)

        deadline = time.monotonic() + CATCH_UP_SECONDS
        while (
            any(differences(in_form(then), in_form(now := scrape())))
            and time.monotonic() < deadline
        ):
            time.sleep(0.2)
        assert_kept_in_form(then, now)
        assert b"<html" in monitor.call("GET", "/", headers=bearer).body
        assert [monitor.call("GET", path).status for path in ("/healthz", "/")] == [200, 401]


def test_profile_commands_work_on_a_cluster(topics, stored):
    invoke(f"profile seed legal text/probes --kafka {topics.address}")
    assert invoke(f"profile list --kafka {topics.address}") == "legal\n"


def test_a_shared_run_plays_on_a_cluster(topics, stored, catstream):
    flags = f"--kafka {topics.address} --share nightly:1/1 --translators 2 --segments 2 --out run"
    done = catstream("simulate", "text/documents", "--src", "en", "--tgt", "es", *flags.split())
    assert done.returncode == 0, done.stderr
    assert run_use.summary("run")["segments"] == 4
