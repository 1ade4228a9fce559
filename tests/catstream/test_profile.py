import os

import pytest

from onlinemt.corpora import Corpus
from tests.serving import name, server

__all__ = ["name", "server"]


@pytest.fixture
def profile(catstream, server):
    return lambda *args: catstream("profile", *args, "--server", server.url)


def test_the_life_of_a_profile(profile, server, name, toy_corpus, tmp_path):
    name += " a/ñ%2F"
    glossary, out = tmp_path / "terms.csv", tmp_path / "out.tmx"
    glossary.write_text(
        f"es-MX;fr;en\nquimera;chimère;zorblat\n;a;b\nx;y;{'z' * 20_001}\n", "utf-8"
    )
    assert profile("seed", name, toy_corpus, "--translator", "memory").returncode == 0
    assert profile("seed", name, glossary).stdout.splitlines() == [
        f"Pairs that {name} learned from terms.csv: 1",
        "Skipped for an empty side: 1",
        "Skipped for a side over 20,000 characters: 1",
    ]
    assert "quimera" in server.translate("the zorblat", profile=name)
    assert name in profile("list").stdout.splitlines()
    assert profile("inspect", name).stdout.split()[-4:] == ["400", "memory", "1", "terms.csv"]

    assert profile("forget", name, "terms.csv").returncode == 0
    assert profile("export", name, "--out", out).returncode == 0
    assert [pair[:2] for pair in Corpus(out)] == [pair[:2] for pair in Corpus(toy_corpus)]

    assert profile("delete", name, "--yes").returncode == 0
    gone = profile("export", name, "--out", out)
    assert (gone.returncode, "no profile named" in gone.stderr) == (2, True)
    assert len(list(Corpus(out))) == 400


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("en,es\n" + "a,b\n" * 300 + '"c,d\n', "line 302"),
        ("en,fr\ncat,chat\n", "its languages are en, fr"),
        ("en,es\n", "no usable pair"),
    ],
    ids=["broken late", "other language", "empty"],
)
def test_a_bad_file_leaves_no_profile(profile, server, name, tmp_path, text, message):
    (tmp_path / "terms.csv").write_text(text)
    done = profile("seed", name, tmp_path / "terms.csv")
    assert (done.returncode, message in done.stderr) == (2, True)
    assert server.call("GET", f"/v1/profiles/{name}").status == 404


def test_without_a_server(catstream, toy_model_folder, tmp_path):
    flags = "--model", toy_model_folder, "--data", tmp_path / "data"
    assert "--server" in catstream("profile", "list").stderr
    assert "no profiles in" in catstream("profile", "list", *flags).stderr
    (tmp_path / "terms.tsv").write_text("zorblat\tquimera\n")
    assert catstream("profile", "seed", "legal", tmp_path / "terms.tsv", *flags).returncode == 0
    assert "<seg>quimera</seg>" in catstream("profile", "export", "legal", *flags).stdout


def test_a_flag_outranks_the_servers_variable(catstream, server, name, toy_model_folder, tmp_path):
    def run(*arguments):
        return catstream("profile", *arguments, env=os.environ | {"CATSTREAM_SERVER": server.url})

    server.post_edit("zorblat", "quimera", profile=name)
    copy = "--model", toy_model_folder, "--data", tmp_path
    assert run("add-term", name, "law", "norma", *copy).returncode == 0
    assert "--model" in run("delete", name, "--data", tmp_path).stderr
    assert "not both" in run("delete", name, "--data", tmp_path, "--server", server.url).stderr
    cluster = server.url.removeprefix("http://")
    assert "not both" in run("delete", name, "--data", tmp_path, "--kafka", cluster).stderr
    assert run("delete", name, *copy).returncode == 0
    assert run("inspect", name).stdout.split()[-2:] == ["1", "default"]
    assert "already" in run("migrate", name, "--model", toy_model_folder).stdout


@pytest.mark.parametrize("where", ["server", "data", "kafka"])
def test_terms_are_added_forbidden_listed_and_removed(catstream, request, name, tmp_path, where):
    flags = {
        "server": lambda: ("--server", request.getfixturevalue("server").url),
        "data": lambda: (
            "--model",
            request.getfixturevalue("toy_model_folder"),
            "--data",
            tmp_path,
        ),
        "kafka": lambda: ("--kafka", request.getfixturevalue("kafka")),
    }[where]()

    def run(command, *arguments, status=0):
        done = catstream("profile", command, name, *arguments, *flags)
        assert done.returncode == status, done.stderr
        return [line.split("\t")[:4] for line in done.stdout.splitlines()]

    run("add-term", "a&b ñ", "c=d", "--translator", "ana\x1b")
    run("forbid-term", "", "vale")
    assert run("terms") == [
        ["", "vale", "forbidden", "default"],
        ["a&b ñ", "c=d", "user", "'ana\\x1b'"],
    ]
    run("remove-term", "a&b ñ")
    assert run("terms", "Ñ") == []
    run("remove-term", "a&b ñ", status=2)


def test_a_termbases_preferred_and_forbidden_terms_are_in_force(profile, server, name, tmp_path):
    source = "The law is new."
    assert "ley" in server.translate(source, profile=name)
    (tmp_path / "parts.txt").write_text("zorblat\tquimera\tA comment\n")
    (tmp_path / "terms.tbx").write_text(
        '<martif><termEntry><langSet xml:lang="eng"><tig><term>law</term></tig></langSet>'
        '<langSet xml:lang="spa"><tig><term>ley</term><termNote type="administrativeStatus">'
        "deprecatedTerm-admn-sts</termNote></tig><tig><term>norma</term></tig></langSet>"
        "</termEntry></martif>"
    )
    seeded = profile("seed", name, tmp_path / "terms.tbx", tmp_path / "parts.txt")
    assert "Wordings forbidden: 1" in seeded.stdout
    assert "norma" in server.translate(source, profile=name)
    assert "quimera" in server.translate("The zorblat is new.", profile=name)
    (ban,) = [line for line in profile("terms", name).stdout.splitlines() if "forbidden" in line]
    assert ban.split()[:2] == ["law", "ley"]
