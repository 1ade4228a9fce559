"""The live page in a browser, on real runs."""

import json
import signal
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from tests.browser import browser, page
from tests.kafka_fixtures import service

__all__ = ["browser", "page"]

LONG = 120_000  # Milliseconds, for what takes a whole run or a timeout of the monitor's.


def page_of(command):
    return command.wait_for(r"Live page: (\S+)\n")[1]


@pytest.fixture
def simulating(toy_corpus, toy_model_folder, tmp_path):
    def simulating(name, *flags):
        arguments = toy_corpus, "--model", toy_model_folder, "--out", tmp_path / name
        return service("simulate", *arguments, *flags, log=tmp_path / f"{name}.log")

    return simulating


@pytest.fixture
def kafka(toy_model_folder, tmp_path):
    """A cluster of its own: the shared one may hold more runs than a monitor keeps."""
    with service("broker", "--port", 0, log=tmp_path / "broker.log") as broker:
        address = broker.wait_for(r"ready at (\S+)\n")[1]
        flags = "--model", toy_model_folder, "--kafka", address
        with service("worker", *flags, log=tmp_path / "worker.log") as worker:
            worker.wait_for("Serving")
            yield address


def test_the_page_outlives_its_run_with_the_summarys_figures(simulating, page, tmp_path):
    with simulating("run", "--scenario", "faults", "--speed", 5, "--port", 0) as run:
        page.goto(page_of(run))
        expect(page.locator("#faults li").first).to_be_visible(timeout=LONG)
        expect(page.locator("#rows tr")).to_have_count(8, timeout=LONG)
        run.process.send_signal(signal.SIGINT)
        assert run.process.wait(120) == 1
    summary = json.loads((tmp_path / "run/summary.json").read_text("utf-8"))

    expect(page.locator("#connection-error")).to_contain_text("which you can explore")
    expect(page.locator("#status")).to_have_text("Interrupted")
    expect(page.locator("#evidence")).to_contain_text(f"over {summary['segments']} segments")
    name = page.locator("#rows th").last.inner_text()
    page.locator("#rows th").last.click()
    expect(page.locator("#name")).to_have_text(name)
    expect(page.locator(".segment dl").first).to_be_visible()


def test_a_restarted_monitor_has_the_same_figures(simulating, kafka, page, tmp_path):
    def finished_run(monitor):
        name = json.loads((tmp_path / "run/summary.json").read_text("utf-8"))["run"]
        page.goto(f"{page_of(monitor)}/#run={name}")
        expect(page.locator("#status")).to_have_text("Finished", timeout=LONG)
        expect(page.locator("#evidence")).to_contain_text("over 80 segments", timeout=LONG)
        with urlopen(f"{page_of(monitor)}/state?run={name}") as response:
            run = json.load(response)["run"]
        return [run[key] for key in ("seconds", "totals", "marks", "faults")], run["load"]["lag"]

    flags = "monitor", "--kafka", kafka, "--port", 0
    with service(*flags, log=tmp_path / "first.log") as monitor:
        with simulating("run", "--kafka", kafka, "--segments", 10) as run:
            assert run.process.wait(300) == 0
        watched = finished_run(monitor)
    with service(*flags, log=tmp_path / "second.log") as monitor:
        assert finished_run(monitor) == watched
