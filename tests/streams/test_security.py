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
from kafka import KafkaAdminClient
from kafka.admin import UserScramCredentialUpsertion

from streams.broker import Broker, free_port
from tests.kafka_fixtures import service

PASSWORD = "correct-horse-battery"
MECHANISMS = "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"
MODULES = "org.apache.kafka.common.security"


def write_keys(authority, name, path):
    """Kafka reads only PKCS #8."""
    certificate = authority.issue_cert(name, key_type=trustme.KeyType.RSA)
    key = load_pem_private_key(certificate.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path.write_bytes(pkcs8 + certificate.cert_chain_pems[0].bytes())
    return str(path)


@pytest.fixture(scope="module")
def login(tmp_path_factory):
    """Gives the address and the environment for a mechanism, or for a client certificate."""
    folder, authority = tmp_path_factory.mktemp("secured"), trustme.CA()
    authority.cert_pem.write_to_path(trusted := str(folder / "ca.pem"))
    plain = f'{MODULES}.plain.PlainLoginModule required user_a="{PASSWORD}";'
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": write_keys(authority, "127.0.0.1", folder / "broker.pem"),
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": trusted,
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": ",".join(MECHANISMS),
    }
    for mechanism in MECHANISMS:
        users = plain if mechanism == "PLAIN" else f"{MODULES}.scram.ScramLoginModule required;"
        settings[f"listener.name.sasl_ssl.{mechanism.lower()}.sasl.jaas.config"] = users
    ports = {"SSL": free_port(), "SASL_SSL": free_port()}
    certificate = write_keys(authority, "client.example", folder / "client.pem")

    def log_in(way, **changes):
        found = {"PROTOCOL": "SASL_SSL", "MECHANISM": way, "USERNAME": "a", "PASSWORD": PASSWORD}
        if way == "certificate":
            found = {"PROTOCOL": "SSL", "CERT_FILE": certificate}
        found |= {"CA_FILE": trusted} | changes
        named = {f"CATSTREAM_KAFKA_{name}": value for name, value in found.items()}
        return f"127.0.0.1:{ports[found['PROTOCOL']]}", os.environ | named

    broker = Broker(folder, free_port(), settings, ports)
    try:
        asyncio.run(broker.start())
        admin = KafkaAdminClient(bootstrap_servers=broker.address, bootstrap_timeout_ms=60_000)
        for each in MECHANISMS[1:]:
            admin.alter_user_scram_credentials([UserScramCredentialUpsertion("a", each, PASSWORD)])
        admin.close()
        yield log_in
    finally:
        broker.kill()


@pytest.mark.parametrize("way", [*MECHANISMS, "certificate"])
def test_both_kafka_clients_log_in_and_no_secret_is_written(
    login, way, catstream, toy_model_folder, toy_corpus, tmp_path
):
    """A worker has aiokafka, and every other command kafka-python."""
    address, env = login(way)
    flags, log, out = ("--kafka", address), tmp_path / "worker.log", tmp_path / "run"
    with service("worker", "--model", toy_model_folder, *flags, log=log, env=env) as worker:
        worker.wait_for("Serving")
        done = catstream("simulate", toy_corpus, *flags, "--segments", 3, "--out", out, env=env)
    assert "24 segments" in done.stdout, done.stderr
    written = [path.read_text(encoding="utf-8") for path in (log, *out.iterdir())]
    assert PASSWORD not in "".join([done.stdout, done.stderr, *written])


@pytest.mark.parametrize(
    ("way", "change"),
    [
        ("PLAIN", {"PASSWORD": "wrong-horse"}),
        ("SCRAM-SHA-512", {"PASSWORD": "wrong-horse"}),
        ("PLAIN", {"CA_FILE": ""}),
        ("certificate", {"CERT_FILE": ""}),
    ],
)
def test_a_wrong_password_or_certificate_is_refused(login, catstream, way, change):
    address, env = login(way, **change)
    done = catstream("monitor", "--kafka", address, "--port", 0, env=env)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert "Cannot reach Kafka" in done.stderr
    assert "horse" not in done.stderr
