import re

import pytest

from onlinemt.errors import InputError
from onlinemt.profile.settings import Mode
from simulator.scenario.loading import example_names, load_scenario, override, parse_speed, vary
from simulator.scenario.schema import Scenario

RAMP = '{shape = "ramp", seconds = 1, %s}'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_text(text, encoding=encoding, newline="")
        return load_scenario(tmp_path / "mine.toml")

    return load


@pytest.mark.parametrize("name", example_names())
def test_every_example_loads_by_name(name):
    assert load_scenario(name).description


def test_an_empty_file_is_the_default_scenario(load):
    assert load("") == Scenario()


def test_a_file_saved_on_windows_reads_the_same(load):
    text = 'description = "Señal"\ntranslators = 3\n'
    assert load(text.replace("\n", "\r\n"), "utf-8-sig") == load(text)
    with pytest.raises(InputError, match="UTF-8"):
        load(text, "utf-16")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("translaters = 3", "Unknown key `translaters`"),
        ("translators = 0", "`translators`"),
        ("translators = 100_001", "`translators`"),
        ('translators = "many"', "`translators`"),
        ("speed = nan", "`speed`"),
        ('mode = "oracle"', "`mode`"),
        ('mode = "fast"', "`mode`"),
        ("version = 2\nnovelty = 1", "`version` is 2"),
        ("kinds = []", "`kinds`"),
        ('[[kinds]]\n[[kinds]]\nkind = "sloppy"', "`kinds[1].kind` is 'sloppy'"),
        ('[[kinds]]\nname = "<script>"', "`kinds[0].name`"),
        ("[[kinds]]\nshare = -1", "`kinds[0].share`"),
        ('[[kinds]]\nkind = "lazy"\noptions = {unknown = 1}', "`kinds[0].options`"),
        ('[[kinds]]\nkind = "typos"\noptions = {rate = 2}', "`kinds[0].options.rate`"),
        ('[[kinds]]\nkind = "absent.py:edit"', "`kinds[0].kind` cannot be loaded"),
        ('stages = [{shape = "wave", seconds = 1}]', "`stages[0].shape`"),
        ('stages = [{shape = "hold", rate = 1}]', "`seconds`"),
        ('stages = [{shape = "hold", seconds = 1}]', "`stages` need"),
        (f"stages = [{RAMP % 'rate = 1'}, {RAMP % 'translators = 1'}]", "not both"),
        ("[faults]\nlate = 1.5", "`faults.late`"),
        ("[thresholds]\np99 = 1", "Unknown key `p99`"),
        ("translators = 3\nsegments = ", "end of document"),
    ],
)
def test_an_error_names_the_file_and_the_key(load, text, cause):
    with pytest.raises(InputError, match=rf"mine\.toml: .*{re.escape(cause)}"):
        load(text)


def test_an_unknown_name_lists_the_examples():
    with pytest.raises(InputError, match=r"poisoned is neither.*poisoner"):
        load_scenario("poisoned")


def test_paths_start_from_the_scenario(load, tmp_path):
    (tmp_path / "habits.py").write_text("def shout(segment): return segment.reference.upper()")
    (kind,) = load('[[kinds]]\nkind = "habits.py:shout"\ndrift = {corpus = "new.tsv"}').kinds
    assert (kind.label, kind.drift.corpus) == ("shout", str(tmp_path / "new.tsv"))


def test_flags_override_only_what_they_give():
    scenario = override(load_scenario("poisoner"), mode=Mode.GROW, segments=None, seed=0)
    assert (scenario.mode, scenario.segments, scenario.team_size) == (Mode.GROW, 100, 8)
    assert scenario.kinds == load_scenario("poisoner").kinds


@pytest.mark.parametrize("text", ["fast", "", "0", "-1", "inf", "nan"])
def test_a_bad_speed_names_the_flag(text):
    with pytest.raises(InputError, match="--speed"):
        override(Scenario(), speed=parse_speed(text))


def test_any_key_can_be_varied():
    values = {"kinds[1].share": 0, "kinds.faithful.drift.after": 3, "learner.nbest": 7}
    varied = vary(load_scenario("poisoner"), values)
    assert (varied.kinds[1].share, varied.kinds[0].drift.after, varied.learner.nbest) == (0, 3, 7)
    assert varied.kinds[1].options == load_scenario("poisoner").kinds[1].options
    assert vary(load_scenario("open-load"), {"stages.spike.rate": 5}).stages[2].rate == 5


@pytest.mark.parametrize(
    ("example", "key", "value", "cause"),
    [
        ("poisoner", "teamsize", 1, "Unknown key `teamsize`"),
        ("poisoner", "team_size.big", 1, "`big` names no entries"),
        ("poisoner", "kinds[2].share", 1, "`2` names no entries"),
        ("poisoner", "kinds.poisoner.options.rat", 1, "takes rate, word"),
        ("poisoner", "kinds.poisoner.options.rate", 2, "<= 1"),
        ("faithful", "kinds[0].share", 0, "`share` above zero"),
        ("open-load", "stages.hold.rate", 1, "names 2 entries"),
        ("open-load", "stages[0].shape", "search", "the last stage"),
        ("breaking-load", "thresholds", {"min_gain": 0}, "one of the thresholds"),
        ("breaking-load", "segments", 5, "no `segments`"),
        ("breaking-load", "speed", 5, "`speed`"),
        ("breaking-load", "faults.kill_worker", 1, "steady cluster"),
    ],
)
def test_a_bad_key_or_value_is_refused(example, key, value, cause):
    with pytest.raises(InputError) as refusal:
        vary(load_scenario(example), {key: value})
    assert key in str(refusal.value)
    assert cause in str(refusal.value)
