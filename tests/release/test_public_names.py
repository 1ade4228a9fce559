"""Every name in docs/python.md is there, and takes the arguments that the page shows."""

import inspect
import pkgutil

import pytest

from onlinemt import Profile

ARGUMENTS = {
    "onlinemt:train": "pairs source_language target_language out dev progress seed",
    "onlinemt:wrap_engine": "engine source_language target_language out pairs progress",
    "onlinemt:Model.load": "folder",
    "onlinemt:Profile": "model mode settings",
    "onlinemt:Settings": "quality aggressiveness nbest constraints without",
    "onlinemt:bleumix": "translation reference language",
    "onlinemt:warm_up": "model",
    "onlinemt.corpora:Pair": "source target document",
    "onlinemt.engines:Candidate": "text score",
    "onlinemt.moses:export_model": "model out",
    "onlinemt.moses:import_model": "table lm source_language target_language out",
    "onlinemt.systems:UpdateStep": "change loss size note",
}
OTHERS = """onlinemt:Mode onlinemt:Suggestion onlinemt:Lesson onlinemt:Term onlinemt:InputError
    onlinemt:EngineError onlinemt.corpora:Corpus onlinemt.corpora:write_tmx onlinemt.engines:Engine
    onlinemt.systems:SystemSpec onlinemt.systems:ScoredList"""


@pytest.mark.parametrize("name", [*ARGUMENTS, *OTHERS.split()])
def test_a_name_is_there(name):
    assert callable(found := pkgutil.resolve_name(name))
    if wanted := ARGUMENTS.get(name, "").split():
        assert list(inspect.signature(found).parameters)[: len(wanted)] == wanted


def test_a_profile_has_all_that_the_page_shows(toy_model):
    profile, post_edit = Profile(toy_model, mode="full", settings=None), "Se levanta la sesión."
    empty, shown = profile.nbytes, profile.translate(source="The sitting is closed.", context="")
    assert (shown.context, shown.match, list(shown.warnings)) == ("", 0, [])
    assert shown.text == toy_model.translate(source=shown.source)

    lesson = profile.study(shown, post_edit=post_edit, translator="ana", segment=0, time=1.0)
    assert (lesson.source, lesson.post_edit, lesson.translator) == (shown.source, post_edit, "ana")
    assert min(lesson.loss, lesson.step) >= 0 == profile.segments
    profile.apply(lesson=lesson)
    profile.apply(profile.study_pair("law", "norma", "ben", time=2.0, context="", kind="glossary"))
    profile.apply(profile.study_term(action="forbid", source="", target="vale", translator="ben"))
    profile.learn(suggestion=profile.translate("The file."), post_edit="El fichero.")
    (term,) = profile.terms(search="norma")
    assert (term.source, term.target, term.is_forbidden) == ("law", "norma", False)
    assert (term.origin, term.translator, term.time) == ("glossary", "ben", 2.0)

    old, new = Profile.from_bytes(model=toy_model, data=profile.to_bytes()), Profile(toy_model)
    for entry in old.history:
        new.apply(new.restudy(entry=entry))
    assert (new.translate(shown.source).text, new.nbytes > empty) == (post_edit, True)
    assert (new.forget(translator="ana"), len([*new.lessons])) == (1, old.segments - 1)
