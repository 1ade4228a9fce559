"""The containers' own commands as plain processes, around a real Kafka and a real Prometheus."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest
from prometheus_client.parser import text_string_to_metric_families

from streams.broker import free_port
from tests.programs import output_of, program

TOKEN = "a token for this test"
PATIENCE_SECONDS = 180
SCENARIO = """
version = 1
translators = 4
segments = 25
kinds = [{ kind = "faithful" }, { kind = "typos" }]
faults = { duplicate = 0.2, malformed = 0.1, second_post_edit = 0.1 }
"""


class Stack:
    """Stands in for the containers' network and mounts, by rewriting addresses and paths."""

    def __init__(self, folder, kafka):
        self.folder = folder
        self.processes = []
        self.ports = {port: str(free_port()) for port in ("8000", "8001", "8080", "9090")}
        self.names = self.ports | {
            "kafka:9092": kafka,
            "$(KAFKA)": kafka,
            "monitor:": "127.0.0.1:",
            "0.0.0.0": "127.0.0.1",
        }
        for path in "/data", "/etc/prometheus", "/prometheus", "/run/secrets":
            self.names[path] = f"{folder}{path}"
        self.names["/prometheus.yml"] = "/prometheus.yml"
        by_name = "dns_sd_configs: [{ names: [worker], type: A, port: 8001 }]"
        self.names[by_name] = f'static_configs: [{{ targets: ["127.0.0.1:{self.ports["8001"]}"] }}]'

    def local(self, text):
        names = sorted(self.names, key=len, reverse=True)
        return re.sub("|".join(map(re.escape, names)), lambda m: self.names[m[0]], text)

    def start(self, arguments, executable=(sys.executable, "-m", "catstream")):
        command = [*executable, *map(self.local, arguments)]
        environment = os.environ | {"CATSTREAM_TOKEN": TOKEN}
        self.processes.append(subprocess.Popen(command, cwd=self.folder, env=environment))
        return self.processes[-1]

    def stop(self, process):
        process.terminate()
        return process.wait(60)

    def get(self, port, path, token=TOKEN):
        url = f"http://127.0.0.1:{self.ports[str(port)]}{path}"
        with urlopen(Request(url, headers={"Authorization": f"Bearer {token}"})) as response:
            return response.read().decode()

    def query(self, expression):
        answer = json.loads(self.get(9090, f"/api/v1/query?{urlencode({'query': expression})}"))
        return [float(series["value"][1]) for series in answer["data"]["result"]]

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            assert not any(process.poll() for process in self.processes)
            with suppress(OSError):
                if holds():
                    return
            time.sleep(0.25)
        pytest.fail(f"Not within {PATIENCE_SECONDS} seconds")

    def until_healthy(self, service):
        _, python, flag, code = service["healthcheck"]["test"]
        assert python == "python"
        check = [sys.executable, flag, self.local(code)]
        self.until(lambda: subprocess.run(check, capture_output=True).returncode == 0)


@pytest.fixture
def stack(tmp_path, deploy, kafka_broker, toy_model_folder, toy_corpus):
    stack = Stack(tmp_path, kafka_broker)
    data = tmp_path / "data"
    shutil.copytree(toy_model_folder, data / "model")
    for suffix in "en", "es", "docs":
        shutil.copy(f"{toy_corpus}.{suffix}", data / f"work.{suffix}")
    (data / "scenario.toml").write_text(SCENARIO)
    (tmp_path / "run/secrets").mkdir(parents=True)
    (tmp_path / "run/secrets/token").write_text(TOKEN)
    config = shutil.copytree(deploy / "prometheus", tmp_path / "etc/prometheus") / "prometheus.yml"
    config.write_text(stack.local(config.read_text()).replace("interval: 5s", "interval: 500ms"))
    yield stack
    for process in stack.processes:
        process.terminate()  # So that a worker leaves the group, which other tests share.
    for process in stack.processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        process.kill()


def dashboard_queries(deploy):
    panels = json.loads((deploy / "grafana" / "catstream.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel.get("targets", [])]
    return [query.replace("$run", ".*").replace("$__rate_interval", "1m") for query in queries]


def totals(metrics, run):
    """A run's totals from the text of /metrics, under the names that its summary gives them."""
    samples = [s for family in text_string_to_metric_families(metrics) for s in family.samples]

    def total(name, **labels):
        wanted = (labels | {"run": run}).items()
        chosen = (s for s in samples if s.name == f"catstream_{name}")
        return sum(s.value for s in chosen if wanted <= s.labels.items())

    return {
        "segments": total("segments_total"),
        "cumulative_bleumix_difference": total("cumulative_bleumix_difference"),
        "cumulative_clean_difference": total("cumulative_clean_bleumix_difference"),
        "wins": total("comparisons_total", result="win"),
        "losses": total("comparisons_total", result="loss"),
        "rejected": total("rejected_events_total"),
        "bleu": total("corpus_bleu", system="adaptive", kind="typos"),
        "term failures": total("check_failures_total", system="baseline", check="terms"),
        "finished": total("run_finished"),
    }


def start_pod(stack, manifests, name):
    (container,) = manifests["Deployment", name]["spec"]["template"]["spec"]["containers"]
    process, port = stack.start(container["args"]), container["ports"][0]["containerPort"]
    for probe in "startupProbe", "readinessProbe", "livenessProbe":
        path = container[probe]["httpGet"]["path"]
        stack.until(lambda path=path: stack.get(port, path, token=""))
    return process


def test_the_stack_runs_and_prometheus_and_a_restarted_monitor_agree_with_the_summary(
    stack, compose, manifests, deploy
):
    services = compose(CATSTREAM_SCENARIO="/data/scenario.toml", CATSTREAM_SPEED="150")
    stack.start(services["prometheus"]["command"], [program("prometheus"), "--log.level=warn"])
    worker, monitor = (stack.start(services[name]["command"]) for name in ("worker", "monitor"))
    stack.until_healthy(services["worker"])
    stack.until_healthy(services["monitor"])
    serve = stack.start(services["serve"]["command"])
    stack.until_healthy(services["serve"])
    assert json.loads(stack.get(8080, "/v1/languages")) == {"source": "en", "target": "es"}
    assert stack.stop(serve) == 0
    with pytest.raises(HTTPError, match="401"):
        stack.get(8000, "/state", token="")
    stack.until(lambda: stack.query("catstream_workers > 0"))

    simulator = stack.start(services["simulator"]["command"])
    stack.until(lambda: stack.query("rate(catstream_segments_total[2s]) > 0"))
    for query in dashboard_queries(deploy):
        stack.query(query)  # Prometheus answers one that it cannot run with an error.
    assert simulator.wait(PATIENCE_SECONDS) == 0

    (path,) = stack.folder.glob("runs/*/summary.json")
    summary = json.loads(path.read_text())
    run, gain = summary["run"], summary["cumulative_bleumix_difference"]
    known = summary | {"bleu": summary["kinds"]["typos"]["bleu_adaptive"], "finished": 1}
    known["term failures"] = summary["check_failures_baseline"]["terms"]
    expected = {name: (known | summary["counts"])[name] for name in totals("", run)}
    assert gain > 0
    stack.until(lambda: stack.query(f'catstream_run_finished{{run="{run}"}} == 1'))
    headline = f'sum(catstream_cumulative_bleumix_difference{{run="{run}"}})'
    stack.until(lambda: stack.query(headline) == [pytest.approx(gain)])
    assert stack.query(f'catstream_duplicate_events_total{{run="{run}"}} > 0')
    assert stack.query('catstream_profile_cache_lookups_total{source="memory"} > 0')
    for port in 8000, 8001:
        output_of("promtool", "check", "metrics", input=stack.get(port, "/metrics"))

    # Kubernetes's commands take over. The new worker's recovery gives the last panel its data.
    assert stack.stop(worker) == 0
    worker = start_pod(stack, manifests, "worker")
    for query in dashboard_queries(deploy):
        stack.until(lambda query=query: any(map(math.isfinite, stack.query(query))))
    assert stack.stop(monitor) == 0
    monitor = start_pod(stack, manifests, "monitor")
    stack.until(lambda: totals(stack.get(8000, "/metrics"), run) == pytest.approx(expected))
    serve = start_pod(stack, manifests, "serve")
    assert list(map(stack.stop, (serve, worker, monitor))) == [0, 0, 0]
