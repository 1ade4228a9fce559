import re

import pytest

from onlinemt.errors import InputError
from onlinemt.profile.settings import Mode
from simulator.scenario.loading import example_names, load_scenario, override, parse_speed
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
