"""Terms, warnings and repeated post-edits, through the agents."""

from random import Random

import pytest

from agents.processing import table
from agents.state import queries
from onlinemt.memory.history import TermAction
from streams.commands import EditTerm, Forget, Inspect, ListTerms, Seed
from streams.events import NEXT, PostEdit, Request
from tests.agents.harness import ABOUT, KEY, PROFILE

SOURCE = "The council needs the file."
SHOWN, CORRECTED = "El consejo necesita el archivo.", "El consejo necesita el fichero."


def edit(action, source, target="", translator="bo"):
    term = {"source": source, "target": target, "translator": translator}
    return EditTerm(**PROFILE, action=TermAction(action), **term)


def terms(app, search=""):
    found = app.send(ListTerms(**PROFILE, search=search)).terms
    return [(term.source, term.target, term.translator) for term in found]


def request(app, source, segment=0):
    return app.send(Request(**ABOUT, seq=NEXT, id=str(app.offset), segment=segment, source=source))


def post_edit(app, text, segment=0):
    """As a gateway sends it: a retry has a new id."""
    about = ABOUT | {"seq": NEXT, "id": str(app.offset), "segment": segment}
    return app.send(PostEdit(**about, source=SOURCE, text=text))


@pytest.mark.parametrize("seed", range(4))
def test_each_edit_is_applied_once_through_crashes_and_repeats(app, monkeypatch, seed):
    monkeypatch.setattr(table, "SNAPSHOT_STEPS", 3)
    add, remove = edit("add", "law", "norma"), edit("remove", "law")
    later = edit("add", "file", "fichero"), edit("forbid", "house", "casa", "cy")
    replies = app.play_through_crashes([add, remove, add, *later, remove, *later], Random(seed))
    app.restart()
    assert not any(answer.error for answer in replies)
    assert terms(app) == [("file", "fichero", "bo"), ("house", "casa", "cy")]
    assert len(app.table[KEY].history) == 4


@pytest.mark.parametrize(
    ("command", "cause"), [(edit("remove", "law"), "unknown-term"), (edit("add", "law"), "limit")]
)
def test_a_refused_edit_makes_no_profile(app, command, cause):
    assert app.send(command).cause == cause
    assert not app.send(Inspect(**PROFILE)).exists


def test_edits_are_no_pairs_of_the_memory_and_can_be_forgotten(app):
    app.play([Seed(**PROFILE, pairs=(("law", "norma"),), translator="glossary")])
    app.play([edit("remove", "law"), edit("forbid", "file", "archivo")])
    assert app.export().pairs == (("law", "norma", "glossary"),)
    app.play([Forget(**PROFILE, translator="bo")])
    assert terms(app) == [("law", "norma", "glossary")]


def test_terms_come_in_pages(app, monkeypatch):
    monkeypatch.setattr(queries, "PAGE_CHARACTERS", 70)
    app.play(edit("add", letter * 3, letter * 4) for letter in "edcba")
    pages = [app.send(ListTerms(**PROFILE, start=start)) for start in (0, 2, 4)]
    assert [page.next for page in pages] == [2, 4, None]
    assert [term.source[0] for page in pages for term in page.terms] == list("abcde")


def test_terms_can_be_listed_before_a_migration_and_outlast_it(app, new_model):
    post_edit(app, CORRECTED)
    app.restart(new_model)
    assert terms(app, "FICH") == [("file", "fichero", "ana")]
    assert app.send(edit("add", "law", "norma")).cause == "model"
    app.migrate()
    assert terms(app) == [("file", "fichero", "ana")]


@pytest.mark.parametrize("between", ["nothing", "request", "restart"])
def test_the_same_post_edit_sent_again_changes_nothing(app, between):
    request(app, SOURCE)
    first = post_edit(app, CORRECTED)
    learned = app.table[KEY].profile.to_bytes()
    if between == "request":
        request(app, SOURCE)
    elif between == "restart":
        app.restart()
    again = post_edit(app, CORRECTED)
    assert (first.terms, again.terms, again.revision) == ((("file", "fichero"),), (), 1)
    assert (again.suggestion, again.suggestion_score.edits) == (SHOWN, 1)
    app.restart()
    assert app.table[KEY].profile.to_bytes() == learned
    assert "fichero" in request(app, "The file is new.", segment=1).text


def test_a_second_post_edit_is_judged_against_what_was_first_shown(app):
    request(app, SOURCE)
    post_edit(app, CORRECTED)
    assert request(app, SOURCE).text == CORRECTED
    second = post_edit(app, "El gabinete necesita el fichero.")
    assert (second.suggestion, second.revision) == (SHOWN, 1)
    assert terms(app) == [("council", "gabinete", "ana"), ("file", "fichero", "ana")]


def test_a_reply_has_the_warnings_and_an_outcome_the_failed_checks(app):
    app.play([edit("add", "council", "gabinete")])
    assert request(app, SOURCE).warnings == ()
    outcome = post_edit(app, "El gabinete no necesita el archivo.")
    assert outcome.baseline_score.failed_checks == ("terms",)
    assert outcome.suggestion_score.failed_checks == ()

    assert [warning.check for warning in request(app, SOURCE, segment=1).warnings] == ["negation"]
    assert post_edit(app, SHOWN, segment=1).suggestion_score.failed_checks == ("negation",)


def test_the_baseline_fails_no_term_that_was_only_inferred(app):
    request(app, SOURCE)
    post_edit(app, CORRECTED)
    for segment, noun in enumerate(["El informe", "El debate", "El mercado"], 1):
        english = {
            "El informe": "The report",
            "El debate": "The debate",
            "El mercado": "The market",
        }
        request(app, f"{english[noun]} needs the file.", segment)
        outcome = post_edit(app, f"{noun} necesita el fichero.", segment)
    assert terms(app) == [("file", "fichero", "ana")]
    assert (outcome.baseline, outcome.baseline_score.failed_checks) == (
        f"{noun} necesita el archivo.",
        (),
    )
