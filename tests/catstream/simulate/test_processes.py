"""Runs on a real Kafka, runs shared by several processes, and Ctrl-C."""

import os
import signal
import time
from urllib.request import urlopen

import psutil
import pytest

pytestmark = pytest.mark.integration


def assert_whole_and_interrupted(run):
    assert run.status == 1, run.errors
    assert "interrupted" in run.errors
    assert "Traceback" not in run.errors
    assert run.summary["interrupted"]
    assert run.summary["segments"] == len(run.rows) > 0
    assert "interrupted" in run.report


def test_kafka_gives_the_same_suggestions_as_embedded(simulate, kafka):
    flags = "--translators", 8, "--segments", 20, "--scenario", "faults"
    embedded, streamed = simulate(*flags), simulate(*flags, "--kafka", kafka)
    assert len(embedded.suggestions) > 140
    assert streamed.suggestions == embedded.suggestions
    for key in "cumulative_bleumix_difference", "bleu_adaptive", "p_value", "counts":
        assert streamed.summary[key] == embedded.summary[key]


def test_a_killed_worker_and_a_restarted_broker_change_no_suggestion(simulate, scenario):
    flag = scenario("[faults]\nkill_worker = 1\nadd_worker = 1\nrestart_broker = 1")
    run = simulate(flag, "--kafka", "local", "--workers", 1)
    assert run.suggestions == simulate().suggestions
    assert run.summary["segments"] == len(run.suggestions)
    faults = [mark["label"] for mark in run.summary["notices"] if mark["kind"] == "fault"]
    assert faults == ["kill worker", "add worker", "restart broker"]


def test_processes_share_a_run_while_another_run_keeps_apart(simulate, start, kafka):
    flags = "--translators", 5, "--segments", 20, "--kafka", kafka
    second = start(*flags, "--share", "pair:2/2")
    other = start("--mode", "static", "--speed", 100, "--segments", 40, "--kafka", kafka)
    other.wait_for_rows()
    whole, part = simulate(*flags, "--share", "pair:1/2"), second.end()
    assert part.status == 0, part.errors
    assert whole.suggestions == simulate(*flags[:4]).suggestions
    assert (whole.summary["counts"]["requests"], whole.summary["counts"]["errors"]) == (100, 0)
    part = part._replace(folder=part.folder / "share-2")
    assert {row["translator"] for row in part.rows} == {"translator-2", "translator-4"}
    assert part.summary["run"] == whole.summary["run"]
    other.process.terminate()
    assert {row["mode"] for row in other.end().rows} == {"static"}


def test_shares_that_disagree_both_refuse(simulate, start, kafka):
    second = start("--kafka", kafka, "--share", "odd:2/2", "--seed", 1)
    first = simulate("--kafka", kafka, "--share", "odd:1/2", status=2)
    assert "Share 2 has another" in first.errors
    assert second.end().status == 2


def test_metrics_are_live_and_repeated_signals_leave_a_whole_folder(start):
    started = start("--speed", 50, "--segments", 1000, "--port", 0)
    started.wait_for_rows()
    url = started.process.stdout.readline().split()[-1]
    with urlopen(f"{url.rstrip('/')}/metrics") as metrics:
        assert b"\ncatstream_cumulative_bleumix_difference" in metrics.read()
    while not (started.folder / "summary.json").exists():
        started.process.terminate()
        assert started.process.poll() is None
        time.sleep(0.02)
    assert_whole_and_interrupted(started.end())


def test_ctrl_c_stops_the_local_cluster(start):
    started = start("--speed", 50, "--segments", 1000, "--kafka", "local", "--workers", 1)
    started.wait_for_rows()
    children = psutil.Process(started.process.pid).children(recursive=True)
    assert len(children) >= 2
    os.killpg(started.process.pid, signal.SIGINT)
    assert_whole_and_interrupted(started.end())
    _, left = psutil.wait_procs(children, timeout=2)
    assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []
