"""The commands for a team: undo, reviews, tokens and backups."""

import gzip
import os
import pty
import sys
from random import Random
from subprocess import CompletedProcess
from unittest.mock import Mock

import pytest
from typer.main import get_command

from catstream import cli
from tests import toy
from tests.serving import Server, name, served, server

__all__ = ["name", "server"]

MARCH = 1_772_323_200  # 2026-03-01, at midnight in UTC.
PROBES = [source for source, _ in toy.document(0, 30)[-8:]]


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs a command in this process, which spares each call the imports."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["catstream", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            cli.main()
        return CompletedProcess(arguments, exit.value.code, *capsys.readouterr())

    monkeypatch.setattr(cli, "gc", Mock())
    return run


@pytest.fixture
def profile(run, server):
    return lambda *arguments: run("profile", *arguments, "--server", server.url)


def rows(done):
    assert done.returncode == 0, done.stderr
    return [line.split("\t") for line in done.stdout.splitlines()]


def authors(server, name):
    return server.expect("GET", f"/v1/profiles/{name}")["translators"]


def test_a_dry_run_lists_what_forget_then_takes(profile, server, name):
    for day, word in enumerate(["zorblat", "gaxa", "bodo"]):
        server.post_edit(word, "quimera", translator=name, time=MARCH + day * 86_400)
    period = "--since", "2026-03-02", "--until", "2026-03-03"
    (row,) = rows(profile("forget", name, name, *period, "--dry-run"))
    assert row[1:] == ["2026-03-02T00:00:00Z", name, "post-edit", "gaxa", "quimera"]
    assert rows(profile("forget", name, "--id", row[0], "--dry-run")) == [row]
    for unclear in (), (name, "--id", row[0]), ("--id", row[0], *period), ("",), ("--id", ""):
        assert profile("forget", name, *unclear).returncode == 2
    for unclear in ("--since", ""), ("--since", "March"), ("--tgt", ""), ("--snice", "2026-03-02"):
        assert profile("forget", name, name, *unclear).returncode == 2
    assert authors(server, name) == {name: 3}
    rows(profile("forget", name, name, *period))
    first, last = rows(profile("forget", name, name, "--dry-run"))
    rows(profile("forget", name, "--id", first[0]))
    assert rows(profile("forget", name, name, "--dry-run")) == [last]


@pytest.mark.parametrize(("typed", "left"), [(b"\n", 1), (b"y\n", 0)])
def test_at_a_terminal_forget_asks_first(profile, server, name, monkeypatch, typed, left):
    server.post_edit("zorblat", "quimera", translator=name)
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        keys.write(typed)
        done = profile("forget", name, name)
    assert ("zorblat\tquimera" in done.stdout, "for good?" in done.stdout) == (True, True)
    assert sum(authors(server, name).values()) == left


def test_a_reviewer_is_named_and_settles_doubts(profile, server, name):
    rows(profile("role", name, "rita", "reviewer"))
    assert "Reviewers: rita" in profile("inspect", name).stdout
    for n, (source, target) in enumerate(toy.pairs(12, seed=5)):
        server.post_edit(source, target, profile=name, translator=["ana", "ben"][n % 2])
    pasted = target  # From the row above.
    sources = "The council supports the budget today.", "The market needs the report here."
    for source in sources:
        server.post_edit(source, pasted, profile=name, translator="ben")
    first, second = (row[0] for row in rows(profile("doubts", name)) if row[-1] == pasted)
    rows(profile("review", name, first, "accept", "--translator", "rita"))
    rows(profile("review", name, second, "reject", "--translator", "rita"))
    assert pasted not in profile("doubts", name).stdout
    shown = [server.translate(source, profile=name, translator="ana") for source in sources]
    assert [text == pasted for text in shown] == [True, False]


def test_inferred_terms_are_accepted_and_rejected(profile, server, name):
    for source, target in ("zorblat", "grifo"), ("gaxa", "lince"):
        server.post_edit(f"The {source} is new.", f"El {target} está nuevo.", profile=name)
    assert len(rows(profile("terms", name, "--inferred"))) == 2
    rows(profile("review-term", name, "zorblat", "grifo", "accept", "--translator", "rita"))
    rows(profile("review-term", name, "gaxa", "lince", "reject"))
    assert rows(profile("terms", name, "--inferred")) == []
    (term,) = rows(profile("terms", name))
    assert term[:4] == ["zorblat", "grifo", "user", "rita"]


def write_po(path, translation):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'msgid "zorblat"\nmsgstr "{translation}"\n')
    return path


@pytest.mark.parametrize("at_once", [False, True])
def test_files_of_one_name_are_two_authors(profile, server, name, tmp_path, monkeypatch, at_once):
    a, b = write_po(tmp_path / "a/es.po", "quimera"), write_po(tmp_path / "b/es.po", "esfinge")
    for files in [(a, b)] if at_once else [(a,), (b,)]:
        rows(profile("seed", name, *files))
    assert authors(server, name) == {"es.po": 1, "b/es.po": 1}
    rows(profile("forget", name, "es.po"))
    assert server.translate("zorblat", profile=name) == "esfinge"
    monkeypatch.chdir(write_po(b, "grifo").parent)
    rows(profile("seed", name, "es.po"))
    assert authors(server, name) == {"b/es.po": 1}
    assert server.translate("zorblat", profile=name) == "grifo"


def test_a_file_that_was_seeded_by_its_name_alone_is_replaced(profile, server, name, tmp_path):
    rows(profile("seed", name, write_po(tmp_path / "es.po", "quimera"), "--translator", "es.po"))
    rows(profile("seed", name, write_po(tmp_path / "es.po", "esfinge")))
    assert authors(server, name) == {"es.po": 1}


def test_tokens_are_made_listed_and_revoked(run, toy_model_folder, tmp_path, monkeypatch):
    folder = "--data", tmp_path
    ((ana,),) = rows(run("token", "add", "ana", "--profile", "legal", "--profile", "it", *folder))
    assert "CATSTREAM_TOKEN" in run("serve", "--model", toy_model_folder, *folder).stderr
    assert run("token", "add", "", "--profile", "legal", *folder).returncode == 2
    monkeypatch.setenv("CATSTREAM_TOKEN", "sesame")
    with served("--model", toy_model_folder, *folder) as server:
        monkeypatch.setenv("CATSTREAM_SERVER", server.url)
        rows(run("token", "add", "rita", "--profile", "legal", "--role", "reviewer"))
        listed = [[who, role, *rest] for who, role, _, *rest in rows(run("token", "list"))]
        assert listed == [["ana", "translator", "legal", "it"], ["rita", "reviewer", "legal"]]
        Server(server.url, token=ana).post_edit("zorblat", "quimera")
        assert "administrator" in run("profile", "delete", "legal", "--token", ana).stderr
        assert run("token", "revoke", "ana", "--data", tmp_path / "copy").returncode == 2
        assert rows(run("profile", "list", "--token", ana)) == [["legal"]]
        rows(run("token", "revoke", "ana", *folder))
        assert "needs its token" in run("profile", "list", "--token", ana).stderr


def test_a_flag_outranks_the_servers_variable_in_every_command():
    app = get_command(cli.build(["profile", "token", "translate", "pretranslate"]))
    groups = [getattr(each, "commands", {"": each}) for each in app.commands.values()]
    for command in (command for group in groups for command in group.values()):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CATSTREAM_SERVER", "http://127.0.0.1:1")
            context = command.make_context("", ["--data", "copy"], resilient_parsing=True)
        assert context.params["server"] is None, command.name


@pytest.fixture
def backup(profile, server, name, tmp_path):
    for source, target in toy.document(0, 12):
        server.post_edit(source, target, profile=name, translator="ana", context="menu")
    rows(profile("role", name, "ana", "reviewer"))
    rows(profile("forbid-term", name, "law", "ley", "--translator", "ana"))
    rows(profile("backup", name, "--out", file := tmp_path / "backup.gz"))
    return file


def contents(server, name):
    paths = f"/v1/profiles/{name}/translators/ana", f"/v1/profiles/{name}/terms"
    return [server.expect("GET", path) for path in paths]


def suggestions(server, name):
    return [server.translate(source, profile=name) for source in PROBES]


def test_a_restore_overwrites_only_when_told_to(profile, server, name, backup):
    before = contents(server, name), suggestions(server, name)
    rows(profile("forget", name, "ana"))
    refused = profile("restore", backup)
    assert (refused.returncode, "overwrite" in refused.stderr) == (2, True)
    assert authors(server, name) == {}
    rows(profile("restore", backup, "--overwrite"))
    rows(profile("restore", backup, "--name", f"{name}-copy"))
    for each in name, f"{name}-copy":
        assert (contents(server, each), suggestions(server, each)) == before
    data = backup.read_bytes()
    assert profile("backup", "nobody", "--out", backup).returncode == 2
    assert (backup.read_bytes(), backup.stat().st_mode & 0o077) == (data, 0)


def test_a_file_that_is_no_whole_backup_is_refused(profile, server, name, backup):
    good = backup.read_bytes()
    text, middle = gzip.decompress(good), len(good) // 2
    for data, reason in [
        (b"", "not a whole backup"),
        (b"<tmx/>", "not a whole backup"),
        (good[:-1], "not a whole backup"),
        (good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :], "not a whole backup"),
        (gzip.compress(text.replace(b'"version":1', b'"version":2', 1)), "upgrade"),
        (gzip.compress(text.replace(b'"es"', b'"fr"', 1)), "is for en|fr"),
        (gzip.compress(text[: len(text) // 2]), "damaged"),
    ]:
        backup.write_bytes(data)
        done = profile("restore", backup, "--name", f"{name}-copy")
        assert (done.returncode, reason in done.stderr) == (2, True), done.stderr
    assert server.call("GET", f"/v1/profiles/{name}-copy").status == 404


@pytest.mark.integration
def test_a_backup_is_restored_in_a_folder_onto_another_model(
    run, name, backup, new_model_folder, profile, tmp_path
):
    flags = "--model", new_model_folder, "--data", tmp_path / "data"
    rows(run("profile", "restore", backup, *flags))
    listing = "forget", name, "ana", "--dry-run"
    assert rows(run("profile", *listing, *flags)) == rows(profile(*listing))


def test_a_large_profile_goes_to_kafka_and_back(run, profile, server, name, backup, kafka):
    noise = [Random(n).randbytes(9_000).hex() for n in range(200)]
    for start in range(0, len(noise), 20):
        pairs = [{"source": "gaxa", "target": text} for text in noise[start : start + 20]]
        server.expect("POST", f"/v1/profiles/{name}/pairs", {"pairs": pairs, "kind": "memory"})
    rows(profile("backup", name, "--out", backup))
    assert backup.stat().st_size > 2_000_000
    rows(run("profile", "restore", backup, "--kafka", kafka))
    backup.unlink()
    rows(run("profile", "backup", name, "--out", backup, "--kafka", kafka))
    rows(run("profile", "delete", name, "--kafka", kafka))
    rows(profile("restore", backup, "--name", copy := f"{name}-copy"))
    for view in authors, contents, suggestions:
        assert view(server, copy) == view(server, name)
