import re
from pathlib import Path

import pytest

from agents.runtime.worker import LEAVE_SECONDS
from streams import topics
from tests.programs import output_of


def test_the_alerts_fire_when_they_should_and_only_then(deploy):
    tests = deploy / "prometheus" / "alerts.test.yml"
    assert "SUCCESS" in output_of("promtool", "test", "rules", tests)
    rules = re.findall(r"alert: (\w+)", tests.with_name("alerts.yml").read_text())
    assert set(rules) == set(re.findall(r"alertname: (\w+)", tests.read_text()))


def test_compose_publishes_on_loopback_only(compose):
    services = compose().items()
    published = {name: port["host_ip"] for name, each in services for port in each.get("ports", [])}
    assert published == dict.fromkeys(["serve", "monitor", "prometheus", "grafana"], "127.0.0.1")


@pytest.mark.parametrize("secret", ["CATSTREAM_TOKEN", "GRAFANA_PASSWORD"])
def test_compose_has_no_default_secret(compose, secret):
    with pytest.raises(AssertionError, match=f"required variable {secret} is missing"):
        compose(**{secret: ""})


def test_every_file_that_compose_mounts_exists(compose):
    mounts = [mount for each in compose().values() for mount in each["volumes"]]
    files = [Path(m["source"]) for m in mounts if m["type"] == "bind" and m["target"] != "/data"]
    assert [file.exists() for file in files] == [True] * 4


def test_the_image_gets_what_the_package_is_built_from_and_is_not_root(deploy):
    kept = re.findall(r"^!(.+)", (deploy / "Dockerfile.dockerignore").read_text(), re.MULTILINE)
    packages = {path.parent.name for path in deploy.parent.glob("*/__init__.py")}
    assert set(kept) >= packages - {"tests", "benchmarks"}
    assert [name for name in kept if not (deploy.parent / name).exists()] == []
    assert re.findall(r"^USER (.+)", (deploy / "Dockerfile").read_text(), re.M) == ["10001:10001"]


@pytest.mark.parametrize("name", ["worker", "serve", "monitor"])
def test_pods_have_probes_and_resources_and_are_not_root(manifests, name):
    pod = manifests["Deployment", name]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    (port,) = container["ports"]
    assert f"--port={port['containerPort']}" in container["args"]
    for probe in "startupProbe", "readinessProbe", "livenessProbe":
        assert container[probe]["httpGet"]["port"] == port["name"]
    assert container["resources"].keys() == {"requests", "limits"}
    assert pod["securityContext"]["runAsNonRoot"]
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    mounted = {mount["mountPath"]: volumes[mount["name"]] for mount in container["volumeMounts"]}
    assert mounted["/tls"]["secret"] == {"secretName": "catstream-tls", "optional": True}


def test_workers_scale_on_their_own_lag_and_have_time_to_leave(manifests):
    scaling = manifests["ScaledObject", "worker"]["spec"]
    trigger = scaling["triggers"][0]["metadata"]
    (settings,) = (each["data"] for (kind, _), each in manifests.items() if kind == "ConfigMap")
    assert (trigger["consumerGroup"], trigger["topic"]) == (topics.GROUP, topics.EVENTS)
    assert trigger["bootstrapServers"] == settings["KAFKA"]
    assert scaling["maxReplicaCount"] == topics.PARTITIONS
    workers = manifests["Deployment", scaling["scaleTargetRef"]["name"]]["spec"]
    assert workers["template"]["spec"]["terminationGracePeriodSeconds"] > LEAVE_SECONDS
