"""TLS and SASL, on a real broker of this test's own."""

import asyncio
import os

import pytest
import trustme
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)

from streams.broker import Broker
from streams.child import free_port
from tests.kafka_fixtures import service

PASSWORD = "correct-horse-battery"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """The SASL_SSL listener's address, and the environment that logs in to it."""
    folder, authority, port = tmp_path_factory.mktemp("secured"), trustme.CA(), free_port()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA)
    key = load_pem_private_key(certificate.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (folder / "keys.pem").write_bytes(pkcs8 + certificate.cert_chain_pems[0].bytes())
    users = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_a="{PASSWORD}";'
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(folder / "keys.pem"),
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": users,
    }
    login = {"PROTOCOL": "SASL_SSL", "USERNAME": "a", "PASSWORD": PASSWORD}
    login["CA_FILE"] = str(folder / "ca.pem")
    broker = Broker(folder, free_port(), settings, sasl_port=port)
    try:
        asyncio.run(broker.start())
        yield (
            f"127.0.0.1:{port}",
            os.environ | {f"CATSTREAM_KAFKA_{k}": v for k, v in login.items()},
        )
    finally:
        broker.kill()


def test_every_client_logs_in_and_no_secret_is_written(
    secured, catstream, toy_model_folder, toy_corpus, tmp_path
):
    address, env = secured
    flags, logs = ("--kafka", address), (tmp_path / "worker.log", tmp_path / "monitor.log")
    with (
        service("worker", "--model", toy_model_folder, *flags, log=logs[0], env=env) as worker,
        service("monitor", "--port", 0, *flags, log=logs[1], env=env) as monitor,
    ):
        worker.wait_for("Serving")
        monitor.wait_for("http://")
        out = tmp_path / "run"
        done = catstream("simulate", toy_corpus, *flags, "--segments", 3, "--out", out, env=env)
    assert "24 segments" in done.stdout, done.stderr
    written = [path.read_text(encoding="utf-8") for path in (*logs, *out.iterdir())]
    assert PASSWORD not in "".join([done.stdout, done.stderr, *written])


@pytest.mark.parametrize("change", [{"PASSWORD": "wrong-horse"}, {"CA_FILE": ""}])
def test_a_wrong_password_or_an_unknown_authority_is_refused(secured, catstream, change):
    address, env = secured
    env = env | {f"CATSTREAM_KAFKA_{name}": value for name, value in change.items()}
    done = catstream("monitor", "--kafka", address, "--port", 0, env=env)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert "Cannot reach Kafka" in done.stderr
    assert "horse" not in done.stderr
