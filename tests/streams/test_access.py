"""The variables that say how to log in to a cluster. test_security.py uses a real broker."""

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from onlinemt import InputError
from streams.access import Access


def access_with(monkeypatch, **settings):
    for name, value in settings.items():
        monkeypatch.setenv(f"CATSTREAM_KAFKA_{name}", str(value))
    return Access.from_environment("127.0.0.1:9092")


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"PROTOCOL": "other"}, "PROTOCOL"),
        ({"PROTOCOL": "SASL_SSL", "USERNAME": "a"}, "PASSWORD"),
        (
            {"PROTOCOL": "SASL_PLAINTEXT", "USERNAME": "a", "PASSWORD": "b", "MECHANISM": "other"},
            "MECHANISM.*PLAIN, SCRAM-SHA-256, SCRAM-SHA-512",
        ),
    ],
)
def test_an_incomplete_login_names_its_variable(monkeypatch, settings, complaint):
    with pytest.raises(InputError, match=f"CATSTREAM_KAFKA_{complaint}"):
        access_with(monkeypatch, **settings)


def test_a_clients_key_opens_only_with_its_password(monkeypatch, tmp_path):
    client = trustme.CA().issue_cert("client.test")
    key = serialization.load_pem_private_key(client.private_key_pem.bytes(), None)
    layout = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    locked = key.private_bytes(*layout, serialization.BestAvailableEncryption(b"x"))
    (tmp_path / "key").write_bytes(locked)
    client.cert_chain_pems[0].write_to_path(tmp_path / "cert")
    files = {"CERT_FILE": tmp_path / "cert", "KEY_FILE": tmp_path / "key"}
    assert access_with(monkeypatch, PROTOCOL="SSL", **files, KEY_PASSWORD="x").tls
    with pytest.raises(InputError, match="Cannot use CATSTREAM_KAFKA_CERT_FILE"):
        access_with(monkeypatch, KEY_PASSWORD="y")
