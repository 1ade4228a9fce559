"""The release's commands, flags and environment variables still do their work.

Those that need a server are in `test_gateway.py` and `test_topics.py`. `demo` is slow, so its
flags are only compared, in `test_interface.py`. The command has a test of its own.
"""

import json
import os
import socket
import ssl
from pathlib import Path

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from onlinemt import InputError, Model
from onlinemt.corpora import Corpus
from tests.catstream.test_download import opus
from tests.kafka_fixtures import service
from tests.release import run_use
from tests.release.cluster import TIMEOUT_SECONDS
from tests.release.command_line import invoke
from tests.release.recorded import released

__all__ = ["opus"]

pytestmark = pytest.mark.usefixtures("stored")
ENGINE = "--engine nbest:text/lists.nbest,text/lists.sources"
PROBES = released("models")["plain"]["translations"]


def test_corpus():
    first = json.loads(invoke("corpus text/documents --src es --tgt en").splitlines()[0])
    source, target, document = next(iter(Corpus("text/documents", "es", "en")))
    assert first == {"source": source, "target": target, "document": document}


def test_download(opus):
    api, flags = f"{opus.url}/opusapi/", "--src es --tgt en --release v8 --split 2,1,1 --out out"
    invoke(f"download Europarl {flags} --api {api}")
    assert opus.query["version"] == "v8"
    assert [pair.source for pair in Corpus("out/train", "es", "en")] == ["uno", "dos"]


def test_train():
    invoke("train text/train --src en --tgt es --dev text/work --seed 1 --out plain")
    assert Model.load("plain").translate("The market") == "El mercado"
    invoke(f"train text/train --src en --tgt es {ENGINE} --out engine")
    assert Model.load("engine").translate(next(iter(Corpus("text/probes"))).source) == PROBES[0]


def test_translate():
    sources = Path("text/probes.en").read_text("utf-8")
    assert invoke("translate --model models/plain --threads 2", sources).splitlines() == PROBES
    lines = invoke("translate --model models/plain --nbest 2", sources).splitlines()
    number, text, features, score = lines[0].split(" ||| ")
    assert (len(lines), number, text) == (2 * len(PROBES), "0", PROBES[0])
    assert "=" in features
    assert float(score) < 0


def test_moses():
    invoke("moses export --model models/plain --out t")
    files = (
        "--table t/phrase-table --reordering t/reordering-table --lm t/lm.arpa --ini t/moses.ini"
    )
    invoke(f"moses import {files} --src en --tgt es --out model")
    words = invoke("moses tokenize", "The market\n")
    assert invoke("translate --model model", words) == "el mercado\n"


def test_experiment_on_an_engine():
    invoke(f"experiment text/work {ENGINE} --src en --tgt es --blocks 1 --block-size 4 --out run")
    assert run_use.summary("run")["segments"] == 4


@pytest.mark.integration
def test_simulate_on_an_engine(catstream):
    flags = "--mode rerank --translators 2 --segments 3 --speed max --seed 4 --kafka embedded"
    page = "--host localhost --port 0 --token secret"
    done = catstream(*f"simulate text/work {ENGINE} {flags} {page} --out run".split())
    assert done.returncode == 0, done.stderr
    summary = run_use.summary("run")
    assert (summary["segments"], summary["seed"], [*summary["modes"]]) == (6, 4, ["rerank"])
    assert "http://localhost:" in done.stdout + done.stderr


def test_profile_on_the_releases_data():
    place = "--model models/plain --data serve --kafka embedded"
    assert invoke(f"profile list {place}").split() == ["eva", "legal"]
    invoke(f"profile seed legal text/probes --src en --tgt es --translator memory {place}")
    invoke(f"profile forget legal ben {place}")
    taught = invoke(f"profile inspect legal {place}").split()[-6:]
    assert taught == ["4", "ana", "2", "glossary.csv", "5", "memory"]
    invoke(f"profile export legal --out legal.tmx {place}")
    assert len(list(Corpus("legal.tmx", "en", "es"))) == 4 + 2 + 5
    invoke(f"profile delete legal --yes {place}")
    assert invoke(f"profile list {place}").split() == ["eva"]


@pytest.fixture
def listener():
    """A socket of the test's own, in a broker's place."""
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.settimeout(TIMEOUT_SECONDS)
        yield listening


def address(listener):
    return f"127.0.0.1:{listener.getsockname()[1]}"


def kafka_variables(**settings):
    return {f"CATSTREAM_KAFKA_{name}": value for name, value in settings.items()}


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
def test_the_login_variables_are_read(listener, settings, complaint):
    with pytest.raises(InputError, match=f"CATSTREAM_KAFKA_{complaint}"):
        invoke(f"monitor --port 0 --kafka {address(listener)}", env=kafka_variables(**settings))


@pytest.mark.integration
def test_the_certificate_variables_make_a_tls_connection(listener, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    client = authority.issue_cert("client.test")
    key = serialization.load_pem_private_key(client.private_key_pem.bytes(), None)
    layout = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    Path("key").write_bytes(key.private_bytes(*layout, serialization.BestAvailableEncryption(b"x")))
    authority.cert_pem.write_to_path("ca")
    client.cert_chain_pems[0].write_to_path("cert")
    env = os.environ | kafka_variables(
        PROTOCOL="SSL", CA_FILE="ca", CERT_FILE="cert", KEY_FILE="key", KEY_PASSWORD="x"
    )
    flags = "--port", 0, "--kafka", address(listener)
    with (
        service("monitor", *flags, log=tmp_path / "log", env=env) as monitor,
        context.wrap_socket(listener.accept()[0], server_side=True) as connection,
    ):
        monitor.process.kill()  # It would go on waiting for a broker's answer.
        assert connection.getpeercert()["subjectAltName"] == (("DNS", "client.test"),)
