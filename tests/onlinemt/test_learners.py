"""What must hold of every learner. A new one adds its line to `CASES`."""

import re
from types import SimpleNamespace
from typing import NamedTuple

import msgspec
import pytest
from msgspec.structs import astuple

from onlinemt import Profile, Settings, wrap_engine
from onlinemt.learners import LEARNERS
from onlinemt.memory.history import Selection
from onlinemt.profile.profile import prepare_together
from tests import toy
from tests.chat_servers import obedient, scripted_server


class Case(NamedTuple):
    learner: str
    model: str  # A fixture.
    mode: str = "full"
    file: str = "archivo"  # What the model calls a file...
    law: str = "ley"  # ...and a law.

    @property
    def learns_terms(self):
        return self.mode == "full"


CASES = [
    Case("StaticLearner", "toy_model", "static"),
    Case("RescoringLearner", "toy_model", "rerank"),
    *(Case("DecodingLearner", "toy_model", mode) for mode in ("weights", "grow", "full")),
    *(Case("RerankingLearner", "engine_model", mode) for mode in ("rerank", "grow", "full")),
    *(Case("PostEditingLearner", "plain_model", mode) for mode in ("rerank", "full")),
    Case("PromptedLearner", "chat_model"),
    Case("NeuralLearner", "t5_model", file="dossier", law="loi"),
]
NEEDS_DOWNLOAD = {"t5_model"}
TAUGHT, LATER = toy.document(0, 16)[:8], toy.document(0, 16)[8:]


def each_of(cases):
    marks = {name: [pytest.mark.integration] for name in NEEDS_DOWNLOAD}
    named = [
        pytest.param(c, id=f"{c.learner}-{c.mode}", marks=marks.get(c.model, [])) for c in cases
    ]
    return pytest.mark.parametrize("case", named)


every_learner = each_of(CASES)
every_learner_of_terms = each_of([case for case in CASES if case.learns_terms])


class DecoderAsEngine:
    def __init__(self, model):
        self.model = model

    def translate(self, source, size):
        nbest = self.model.nbest(source, 5)
        texts = map(self.model.detokenizer(self.model.tokenize(source)), nbest)
        return zip(texts, nbest.scores, strict=True)


@pytest.fixture(scope="module")
def engine_model(toy_model, tmp_path_factory):
    return toy.model_of(
        DecoderAsEngine(toy_model), tmp_path_factory.mktemp("engine"), toy.pairs(300)
    )


@pytest.fixture(scope="module")
def plain_model(toy_model, tmp_path_factory):
    return toy.model_of(
        SimpleNamespace(translate=toy_model.translate), tmp_path_factory.mktemp("plain")
    )


@pytest.fixture(scope="module")
def chat_model(toy_model, tmp_path_factory):
    with scripted_server(obedient(toy_model)) as server:
        folder = tmp_path_factory.mktemp("chat") / "model"
        yield wrap_engine(f"openai:{server.url},model=toy", "en", "es", folder)


@pytest.fixture(scope="module")
def t5_model(tmp_path_factory):
    pytest.importorskip("transformers", reason="the extra `neural` is absent")
    folder = tmp_path_factory.mktemp("t5") / "model"
    return wrap_engine("huggingface:google-t5/t5-small", "en", "fr", folder)


@pytest.fixture
def model(case, request):
    return request.getfixturevalue(case.model)


@pytest.fixture
def profile(case, model):
    return Profile(model, case.mode, Settings(nbest=20))


def play(profile, pairs, translator="ana"):
    shown = []
    for source, post_edit in pairs:
        shown.append(profile.translate(source))
        profile.apply(profile.study(shown[-1], post_edit, translator, len(profile.history)))
    return [suggestion.text for suggestion in shown]


def probe(profile):
    return [profile.translate(source).text for source, _ in LATER]


def emptied(profile):
    return Profile(profile.model, profile.mode, profile.settings)


def test_every_learner_has_a_case():
    apart = {"SystemLearner"}  # It leaves out our protection and terms: see systems/.
    assert {case.learner for case in CASES} | apart == {learner.__name__ for learner in LEARNERS}


@every_learner
def test_an_empty_profile_gives_the_baseline(case, profile, model):
    assert type(profile._learner).__name__ == case.learner
    assert probe(profile) == [model.translate(source) for source, _ in LATER]


@every_learner
def test_no_suggestion_depends_on_its_own_post_edit(profile):
    play(profile, TAUGHT)
    stored, source = profile.to_bytes(), LATER[0][0]
    suggestion = profile.translate(source)
    lesson = profile.study(suggestion, "Una cosa muy distinta.")
    profile.describe(suggestion, lesson)
    assert (profile.translate(source), profile.to_bytes()) == (suggestion, stored)


@every_learner
def test_a_stored_profile_loads_without_its_engine_and_goes_on_as_it_was(profile, model):
    play(profile, TAUGHT)
    with pytest.MonkeyPatch.context() as patch:
        for method in "translate", "study":
            patch.setattr(type(profile._learner), method, None)
        copy = Profile.from_bytes(model, profile.to_bytes())
    assert play(copy, LATER) == play(profile, LATER)
    assert copy.to_bytes() == profile.to_bytes()


@every_learner
@pytest.mark.parametrize("damage", [{"state_version": 99}, {"state_checksum": 1}])
def test_a_state_that_cannot_be_used_is_made_again_from_the_updates(profile, model, damage):
    play(profile, TAUGHT)
    stored = msgspec.msgpack.decode(profile.to_bytes())
    assert not (stored["state"] and Profile.from_bytes(model, profile.to_bytes()).replayed)
    copy = Profile.from_bytes(model, msgspec.msgpack.encode(stored | damage))
    assert copy.replayed == len(TAUGHT)
    assert (copy.to_bytes(), probe(copy)) == (profile.to_bytes(), probe(profile))


@every_learner
def test_a_profile_rebuilt_from_its_history_is_the_same(profile):
    profile.apply(profile.study_pair("hoverboard", "aeropatín", "terms.csv", time=1.0))
    play(profile, TAUGHT)
    rebuilt = emptied(profile)
    for entry in profile.history:
        rebuilt.apply(rebuilt.restudy(entry))
    assert (rebuilt.to_bytes(), probe(rebuilt)) == (profile.to_bytes(), probe(profile))


@every_learner
def test_preparing_with_other_profiles_changes_no_suggestion(profile):
    play(profile, TAUGHT[:3])
    (source, post_edit), (other, _) = LATER[:2]
    alone = Profile.from_bytes(profile.model, profile.to_bytes())
    prepare_together([(emptied(profile), other), (profile, source), (emptied(profile), source)])
    assert profile.translate(source) == alone.translate(source)
    for each in profile, alone:
        each.apply(each.study_pair(f"{source} Yes.", f"{post_edit} Sí."))
    assert profile.translate(source) == alone.translate(source)


@every_learner
def test_a_post_edit_sent_twice_is_held_once(profile):
    source, post_edit = TAUGHT[0]
    for _ in range(2):
        profile.apply(profile.study(profile.translate(source), post_edit, "ana", 0))
    assert [(lesson.source, lesson.post_edit) for lesson in profile.lessons] == [TAUGHT[0]]


@every_learner
def test_forgetting_leaves_no_trace(profile):
    clean = emptied(profile)
    for each in profile, clean:
        play(each, TAUGHT)
    play(profile, [(source, "El veneno.") for source, _ in LATER], "eve")
    profile.apply(profile.study_pair("law", "veneno", "eve"))
    assert profile.forget("eve") == len(LATER) + 1
    assert (profile.to_bytes(), probe(profile)) == (clean.to_bytes(), probe(clean))


@every_learner
def test_each_change_from_the_baseline_is_explained_by_entries_that_have_it(profile):
    play(profile, TAUGHT)
    for source, _ in TAUGHT[:2] + LATER[:3]:
        text, baseline, changes = astuple(profile.explain(profile.translate(source)))
        assert bool(changes) == (text != baseline)
        for change in changes:
            assert text[change.start :].startswith(change.after) and change.before in baseline
            assert all(
                each.wording.lower() in each.entry.post_edit.lower() for each in change.causes
            )


@every_learner_of_terms
def test_undoing_the_cause_of_a_change_removes_it(case, profile):
    profile.apply(profile.study_pair("hoverboard", "aeropatín", "terms.csv"))
    first = profile.translate("The council changes the file.")
    profile.apply(profile.study(first, first.text.replace(case.file, "legajo"), "ana", 9, 7.0))
    source = "The law needs the file today."
    (change,) = (
        c for c in profile.explain(profile.translate(source)).changes if "legajo" in c.after
    )
    (entry,) = (cause.entry for cause in change.causes if "legajo" in cause.wording)
    assert (entry.source, entry.translator, entry.time) == (first.source, "ana", 7.0)
    profile.forget(Selection(id=entry.id))
    assert "legajo" not in profile.translate(source).text


@every_learner
def test_protected_text_survives(profile):
    play(profile, [*TAUGHT, ("The <i>law</i> needs %d.", "La <i>ley</i> necesita %d.")])
    protected = "<b>", "</b>", "%(name)s", "https://example.org/a_b"
    text = profile.translate("The {}law{} needs {} and {} today.".format(*protected)).text
    assert [text.count(each) for each in protected] == [1] * len(protected)


@every_learner
@pytest.mark.parametrize("text", ["", " ", "%s", "￭ ⦅tag⦆ |||"])
def test_text_without_words_can_be_translated_and_learned(profile, text):
    play(profile, [(text, "La ley."), ("The law.", text), (text, text)])
    assert profile.segments == 3


@every_learner
@pytest.mark.parametrize("wording", ["{}", "legajo"])
def test_the_source_outranks_a_close_match(case, profile, wording):
    wording = wording.format(case.file)
    for ending in "today", "now", "here":
        suggestion = profile.translate(f"The council changes the file {ending}.")
        assert case.file in suggestion.text or wording in suggestion.text
        profile.learn(suggestion, suggestion.text.replace(case.file, wording))
    text = profile.translate("The council changes the law here.").text
    assert case.law in text and wording not in text


@every_learner
def test_a_code_that_the_baseline_keeps_is_never_lost(profile, model):
    for ending in "today", "now", "here":
        suggestion = profile.translate(f"The council needs the file AB12345 {ending}.")
        profile.learn(suggestion, suggestion.text)
    source = "The council needs the file AB12354 here."
    assert "AB12354" in model.translate(source)
    assert "AB12354" in profile.translate(source).text


@every_learner_of_terms
def test_a_glossarys_term_wins(profile):
    profile.apply(profile.study_pair("hoverboard", "aeropatín"))
    assert "aeropatín" in profile.translate("The council needs the hoverboard today.").text


@every_learner_of_terms
def test_a_corrected_term_wins_the_next_time(case, profile):
    suggestion = profile.translate("The council changes the file.")
    assert case.file in suggestion.text
    profile.learn(suggestion, suggestion.text.replace(case.file, "legajo"))
    assert "legajo" in profile.translate("The law needs the file today.").text


@every_learner_of_terms
def test_a_second_post_edit_replaces_the_first(case, profile):
    suggestion = profile.translate("The council changes the file.")
    for word in "legajo", "expediente":
        profile.apply(profile.study(suggestion, suggestion.text.replace(case.file, word), "ana", 0))
    assert "expediente" in profile.translate(suggestion.source).text
    assert "legajo" not in profile.translate("The law needs the file today.").text


@every_learner_of_terms
def test_a_term_comes_whole_with_its_capitals_and_its_plural(profile):
    profile.apply(profile.study_term("add", "hoverboard", "Patin Volant"))
    assert "Patin Volant" in profile.translate("The council needs the hoverboard.").text
    assert "Volants" in profile.translate("The council needs the hoverboards.").text
    assert "volant" not in profile.translate("The council needs the law.").text.lower()


@every_learner_of_terms
def test_an_entry_in_capitals_leaves_the_common_word_alone(profile, model):
    profile.apply(profile.study_pair("LAW", "LEX"))
    assert profile.translate("The law is new.").text == model.translate("The law is new.")
    assert "LEX" in profile.translate("The LAW is new.").text


@every_learner_of_terms
def test_a_removed_term_leaves_no_trace_in_suggestions(profile, model):
    profile.apply(profile.study_pair("law", "estatuto", "terms.csv"))
    profile.apply(profile.study_term("remove", "law", translator="ana"))
    assert profile.terms() == []
    assert profile.translate("The law is new.").text == model.translate("The law is new.")
    assert profile.translate("law").text == model.translate("law")
    profile.forget("ana")
    assert [(term.target, term.translator) for term in profile.terms("LA")] == [
        ("estatuto", "terms.csv")
    ]


@every_learner_of_terms
def test_a_forbidden_wording_is_avoided_or_warned_of(case, profile):
    profile.apply(profile.study_term("forbid", "file", case.file))
    suggestion = profile.translate("The council changes the file.")
    assert (case.file in suggestion.text) == bool(suggestion.warnings)


@every_learner_of_terms
@pytest.mark.parametrize("segment", [None, 0])
def test_an_identical_post_edit_changes_nothing(case, profile, segment):
    source = "The council changes the file."
    post_edit = profile.translate(source).text.replace(case.file, "legajo")
    stored = []
    for _ in range(2):
        lesson = profile.study(profile.translate(source), post_edit, "ana", segment)
        for _ in range(2):
            profile.apply(lesson)
            stored.append(profile.to_bytes())
    assert len(set(stored)) == 1


@every_learner_of_terms
def test_a_second_post_edit_is_judged_against_what_was_first_shown(case, profile):
    source = "The council changes the file."
    first = profile.translate(source).text
    post_edit = first.replace(case.file, "legajo")
    for text in post_edit, post_edit.replace(".", "!"):
        profile.learn(profile.translate(source), text)
    assert [lesson.entry.suggestion for lesson in profile.lessons] == [first]
    assert "legajo" in profile.translate("The law needs the file today.").text


@every_learner_of_terms
def test_a_newcomers_term_reaches_colleagues_who_may_each_keep_their_own(case, profile):
    def says(name, source, word):
        suggestion = profile.translate(source, translator=name)
        text = re.sub(f"{case.file}|fichero|fichier", word, suggestion.text)  # T5 has two words.
        profile.apply(profile.study(suggestion, text, name, profile.history_size))
        return suggestion.text

    play(profile, [("The law is new.", profile.translate("The law is new.").text)])
    says("bo", "The file is new.", "fichero")
    if case.learner != "PostEditingLearner":  # That one waits for more evidence, from anyone.
        assert "fichero" in profile.translate("The file is long.", translator="ana").text
    for source in "The file is long.", "The file is good.":
        says("bo", source.replace("The", "This"), "fichero")
        says("ana", source, case.file)
    for name, word in ("ana", case.file), ("bo", "fichero"):
        assert word in profile.translate("The file is small.", translator=name).text


@every_learner_of_terms
def test_a_doubted_post_edit_teaches_no_learner(profile):
    play(profile, TAUGHT[:4])
    before = probe(profile)
    play(profile, [(source, "Veneno veneno veneno.") for source, _ in LATER], "eve")
    assert (len(profile.doubted()), probe(profile)) == (len(LATER), before)
