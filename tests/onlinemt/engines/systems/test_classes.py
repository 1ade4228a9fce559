"""A user's class as a model: the bench shows what it wrote, and teaches it each post-edit once."""

import sys
from random import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt import EngineError, InputError, Mode, Model, Profile, warm_up
from onlinemt.engines.loading import import_class
from onlinemt.systems import SystemSpec
from tests import toy

MODULE = "tests.onlinemt.engines.systems.test_classes"


class Spy:
    """Answers with its options and all that it was taught."""

    made = []  # noqa: RUF012

    def __init__(self, source_language, target_language, **options):
        self.arguments, self.taught = (source_language, target_language, options), []
        Spy.made.append(self)

    def translate(self, source):
        return "|".join([*(post_edit for _, _, post_edit in self.taught), source])

    def learn(self, source, suggestion, post_edit):
        if post_edit == "fail":
            raise KeyError("no such word")
        self.taught.append((source, suggestion, post_edit))


class Unruly(Spy):
    def translate(self, source):
        return eval(source)


class Dice(Spy):
    def translate(self, source):
        return str(random())


class Incomplete:
    def translate(self, source):
        return source


def load(name):
    spy = import_class(f"{MODULE}:Spy")
    spy.made.clear()
    return SystemSpec(f"{MODULE}:{name}", "en", "es").load(), spy.made


def teach(profile, *post_edits, translator="ana"):
    for post_edit in post_edits:
        shown = profile.translate("Hi")
        profile.apply(profile.study(shown, post_edit, translator, len(profile.history)))


def test_it_is_made_once_for_the_baseline_and_once_for_each_profile():
    model, made = load("Spy,rate=0.5,sizes=[1,2],name=big,fast=true")
    warm_up(model)
    ana, bob = Profile(model), Profile(model)
    teach(ana, "a", "b")
    teach(bob, "c")
    options = {"rate": 0.5, "sizes": [1, 2], "name": "big", "fast": True}
    assert [each.arguments for each in made] == [("en", "es", options)] * 3
    assert [each.taught for each in made] == [
        [],
        [("Hi", "Hi", "a"), ("Hi", "a|Hi", "b")],
        [("Hi", "Hi", "c")],
    ]
    assert model.translate("Hi") == "Hi"


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.text() | st.sampled_from(["  Save <b>%s</b> at -5 °C\n", "IT’S 150 000 KM", "The law."]))
def test_nothing_of_ours_alters_what_it_is_given_or_what_it_wrote(source):
    model, made = load("Spy")
    profile = Profile(model)
    profile.apply(profile.study_term("add", "law", "estatuto"))
    post_edit = "No, <i>7</i> %d"  # After it, the output fails checks that the baseline passes.
    profile.learn(profile.translate(source), post_edit)
    assert made[1].taught == [(source, source, post_edit)]
    assert profile.translate(source).text == f"{post_edit}|{source}"
    assert model.translate(source) == source


def test_its_failed_checks_are_still_reported():
    profile = Profile(load("Unruly")[0])
    assert [each.check for each in profile.translate("'Pay %d' % 5").warnings]


def test_static_shows_the_baseline_even_if_the_system_is_random():
    model, made = load("Dice")
    profile = Profile(model, "static")
    teach(profile, "a")
    assert profile.translate("Hi").text == model.translate("Hi")
    assert [each.taught for each in made] == [[]]
    with pytest.raises(InputError, match="static and full, not grow"):
        model.check_mode(Mode.GROW)


def test_a_stored_profile_loads_without_a_call_and_is_taught_what_was_shown():
    model, made = load("Dice")
    profile = Profile(model)
    teach(profile, "a", "b")
    copy = Profile.from_bytes(model, profile.to_bytes())
    assert len(made) == 2
    copy.translate("Hi")
    assert made[2].taught == made[1].taught


def test_a_seeded_pair_is_translated_and_then_taught():
    model, made = load("Spy")
    profile = Profile(model)
    for lesson in [profile.study_pair(word, word.upper()) for word in "ab"]:
        profile.apply(lesson)
    assert profile.translate("c").text == "A|B|c"
    assert [each.taught for each in made] == [[], [("a", "a", "A"), ("b", "A|b", "B")]]


ACTIONS = st.sampled_from(["ana", "eve", "forget", "reload", "replay", "discard", "fail"])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(ACTIONS, max_size=10))
def test_an_instance_knows_exactly_its_profiles_history(actions):
    model, _ = load("Spy")
    profile = Profile(model)
    for number, action in enumerate(actions):
        match action:
            case "forget":
                profile.forget("eve")
            case "reload":
                profile = Profile.from_bytes(model, profile.to_bytes())
            case "replay":
                profile, lessons = Profile(model), list(profile.lessons)
                for lesson in lessons:
                    profile.apply(lesson)
            case "discard":
                profile.study(profile.translate("Hi"), "never applied")
            case "fail":
                with pytest.raises(EngineError):
                    teach(profile, "fail")
            case translator:
                shown = profile.translate("Hi")
                profile.apply(profile.study(shown, str(number), translator, number))
    expected = [entry.post_edit for entry in profile.history]
    assert profile.translate("Hi").text.split("|") == [*expected, "Hi"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("1 / 0", r"Unruly.translate failed with ZeroDivisionError.*test_classes.py, line \d+"),
        ("open('/no/such/file')", "FileNotFoundError"),
        ("sys.exit(3)", "SystemExit"),
        ("None", "returned NoneType, not str"),
        ("'a' * 30_000", "over 20,000 characters"),
        ("chr(0xD800)", "UnicodeEncodeError"),
    ],
)
def test_a_failure_costs_one_call(source, message):
    profile = Profile(load("Unruly")[0])
    with pytest.raises(EngineError, match=message):
        profile.translate(source)
    assert profile.translate("sys.platform").text == sys.platform


def test_a_file_may_import_its_neighbours_and_its_edits_change_the_signature(tmp_path):
    (tmp_path / "neighbour_of_mine.py").write_text("ANSWER = 'Hola'")
    code = """
from dataclasses import dataclass
from neighbour_of_mine import ANSWER
@dataclass
class Mine:
    source: "str"
    target: "str"
    def translate(self, source): return ANSWER
    def learn(self, *_): pass
"""
    (path := tmp_path / "json.py").write_text(code, encoding="utf-8-sig", newline="\r\n")
    system = SystemSpec(f"{path}:Mine", "en", "es")
    assert (system.name, system.load().translate("Hi")) == ("Mine", "Hola")
    signature = system.signature
    path.write_text(code + "# Edited")
    assert system.signature != signature


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mine.py", "Name a system as"),
        ("absent.py:Mine", "no file absent.py"),
        ("absent:Mine", "No module named 'absent'"),
        ("broken.py:Mine", r"SyntaxError.*broken.py, line 1"),
        ("failing.py:Mine", r"ZeroDivisionError.*failing.py, line 2"),
        (f"{MODULE}:Absent", "has no class Absent"),
        (f"{MODULE}:Incomplete", "needs `translate` and `learn`"),
        (f"{MODULE}:Spy,a=1,a=2", "given twice"),
        ("onlinemt.examples:WordForWord,colour=red", "unexpected keyword argument 'colour'"),
        ("onlinemt.examples:WordForWord,threshold=high", "ValueError.*examples.py"),
        ("onlinemt.examples:Perceptron", "needs --model"),
    ],
)
def test_a_bad_name_gets_its_cause(text, message, tmp_path, monkeypatch):
    import_class(f"{MODULE}:Spy")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.py").write_text("class Mine(")
    (tmp_path / "failing.py").write_text("\n1 / 0")
    with pytest.raises(InputError, match=message):
        SystemSpec(text, "en", "es").load()


def test_no_stored_file_leads_to_code(tmp_path):
    model, made = load("Spy")
    engine = f"system:{MODULE}:Spy"
    (tmp_path / "model.json").write_text(
        f'{{"version": 2, "source_language": "en", "target_language": "es", "engine": "{engine}"}}'
    )
    with pytest.raises(InputError, match="not an installed engine"):
        Model.load(tmp_path).translate("Hi")
    teach(profile := Profile(model), "a")
    assert b"Spy" not in profile.to_bytes()
    assert len(made) == 2


def test_the_example_learns_words():
    model = SystemSpec("onlinemt.examples:WordForWord", "en", "es").load()
    profile = Profile(model)
    for source, post_edit, *_ in toy.pairs(100):
        profile.learn(profile.translate(source), post_edit)
    assert (model.translate("Law!"), profile.translate("Law!").text) == ("Law!", "Ley!")
