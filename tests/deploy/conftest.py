import json
from pathlib import Path

import pytest
import yaml

from tests.programs import output_of


@pytest.fixture(scope="session")
def deploy():
    return Path(__file__).parents[2] / "deploy"


@pytest.fixture(scope="session")
def compose(deploy):
    """Gives the Compose file's services, as docker-compose resolves them with some variables."""

    def resolve(**variables):
        required = {"CATSTREAM_DATA": "/data", "CATSTREAM_TOKEN": "t", "GRAFANA_PASSWORD": "p"}
        arguments = "-f", deploy / "compose.yaml", "config", "--format", "json"
        return json.loads(output_of("docker-compose", *arguments, env=required | variables))[
            "services"
        ]

    return resolve


@pytest.fixture(scope="session")
def manifests(deploy):
    """The Kubernetes objects that kustomize builds, by kind and name."""
    objects = yaml.safe_load_all(output_of("kubectl", "kustomize", deploy / "kubernetes"))
    return {(each["kind"], each["metadata"]["name"]): each for each in objects}
