"""`serve --control` and the weekly report, from the editor and the API to the page and the CSV."""

import csv
from datetime import datetime

import pytest
from playwright.sync_api import expect

from onlinemt.scoring.control import is_control
from tests import toy
from tests.agents.gateway.editor.driver import Editor
from tests.browser import overflows
from tests.serving import served

MONDAY = datetime.fromisoformat("2026-01-05T09:00Z").timestamp()
NAMES = "ana", "=<b>bo</b>"


def report(server, profile):
    weeks = server.expect("GET", f"/v1/profiles/{profile}/report")["weeks"]
    return {(week["translator"], week["week"]): week for week in weeks}


@pytest.fixture(scope="module")
def controlled(toy_model_folder, tmp_path_factory):
    """A server that was killed after two weeks of a team with words of its own, and restarted."""
    data = tmp_path_factory.mktemp("data")
    flags = "--model", toy_model_folder, "--data", data, "--control", 0.4
    with served(*flags) as server:
        for n, (source, target) in enumerate(toy.document(0, 160)):
            segment = {"translator": NAMES[n % 2], "profile": "legal", "id": str(n)}
            wanted = target.replace("sesión", "reunión").replace("informe", "dictamen")
            wanted = wanted.replace("ley", "norma").replace("mercado", "comercio")
            seconds = 3 if server.translate(source, **segment) == wanted else 9
            server.post_edit(source, wanted, **segment, seconds=seconds, time=MONDAY + n * 7000)
        before = report(server, "legal")
        server.process.kill()
    with served(*flags) as server:
        assert report(server, "legal") == before
        yield server


def test_a_real_saving_is_found_in_edits_and_in_seconds(controlled):
    weeks = report(controlled, "legal")
    assert [week for name, week in weeks if name is None] == ["2026-01-05", "2026-01-12", "all"]
    total, sources = weeks[None, "all"], [source for source, _ in toy.document(0, 160)]
    assert total["segments"] == 160
    assert total["control_segments"] == sum(is_control("legal", each, 0.4) for each in sources)
    assert total["edits_saved"]["low"] > 0
    assert total["seconds_saved"]["low"] > 0


def test_the_command_prints_the_report_and_writes_it_as_csv(controlled, catstream):
    command = "profile", "report", "legal", "--server", controlled.url
    saving = report(controlled, "legal")[None, "all"]["edits_saved"]
    printed = catstream(*command).stdout
    assert f"{saving['share']:.0%} ({saving['low']:.0%} to" in printed
    lines = catstream(*command, "--csv").stdout.splitlines()
    assert (
        controlled.call("GET", "/v1/profiles/legal/report.csv").body.decode().splitlines() == lines
    )
    assert {row[0] for row in csv.reader(lines[1:])} == {"", "ana", "'=<b>bo</b>"}


def test_the_live_page_shows_the_weeks_after_a_restart(controlled, page):
    page.goto(f"{controlled.url}/live/")
    page.get_by_label("Profile", exact=True).select_option(label="legal")
    expect(page.locator("#weeks-verdict")).to_contain_text("Learning saved")
    expect(page.locator("#weeks tbody th")).to_have_text(["All weeks", "2026-01-12", "2026-01-05"])
    page.get_by_label("Whose weeks").select_option(label=NAMES[1])
    expect(page.locator("#weeks td").first).to_have_text("80")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert "edits_saved_low" in download.value.path().read_text(encoding="utf-8")
    page.set_viewport_size({"width": 375, "height": 700})
    assert not overflows(page)


def test_the_editor_times_each_segment_and_counts_no_long_pause(controlled, page, name):
    editor = Editor(page, controlled.url, name)
    editor.paste("One", "Two")
    for number, pause in enumerate([40_000, 3_600_000]):
        editor.enter(number)
        page.clock.fast_forward(pause)
        editor.teach(number, "Palabra")
    assert 80 <= report(controlled, name)[None, "all"]["seconds_per_word"] < 110


def test_a_files_own_translation_is_in_neither_arm(controlled, page, name, tmp_path):
    sources = [each for n in range(50) if is_control(name, each := f"The law {n}", 0.4)]
    header = 'msgid ""\nmsgstr "Language: es\\n"\n\n'
    units = (
        f'#, fuzzy\nmsgid "{sources[0]}"\nmsgstr "La norma"\n\nmsgid "{sources[1]}"\nmsgstr ""\n'
    )
    (path := tmp_path / "a.po").write_text(header + units, encoding="utf-8")
    editor = Editor(page, controlled.url, name)
    editor.open(path)
    editor.teach(0, "Una")
    editor.teach(1, "Otra")
    total = report(controlled, name)[None, "all"]
    assert (total["segments"], total["control_segments"]) == (2, 1)


def test_without_a_control_no_saving_is_claimed_and_the_forgotten_leave(server, page, name):
    pairs = [{"source": f"{n} {'long ' * 3000}", "target": "x"} for n in range(8)]  # Two pages.
    server.post_edit("zorblat", "quimera", translator="ana", profile=name)
    server.expect("POST", f"/v1/profiles/{name}/pairs", {"pairs": pairs})
    server.post_edit("zorblat", "quimera", translator="bo", profile=name)
    total = report(server, name)[None, "all"]
    assert (total["segments"], total["accepted"], total["edits_saved"]) == (2, 0.5, None)

    page.clock.install()
    page.goto(f"{server.url}/live/")
    page.get_by_label("Profile", exact=True).select_option(label=name)
    expect(page.locator("#weeks-note")).to_contain_text("No saving can be measured")
    server.expect("DELETE", f"/v1/profiles/{name}/translators/ana")
    assert {translator for translator, _ in report(server, name)} == {None, "bo"}
    page.clock.fast_forward(60_000)
    expect(page.get_by_label("Whose weeks").locator("option")).to_have_text(["Everyone", "bo"])


def test_bad_input_is_refused(server, catstream):
    assert server.call("GET", "/v1/profiles/nobody/report").status == 404
    assert server.call("GET", "/v1/profiles/nobody/report?since=1").status == 400
    for field in {"seconds": -1}, {"time": MONDAY * 1000}:
        edit = {"source": "a", "post_edit": "b"} | field
        assert server.call("POST", "/v1/post-edit", edit).status == 400
    assert "from 0 to 1" in catstream("serve", "--control", "10").stderr
