"""Finds a scenario by path or by name, and checks it."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from onlinemt.errors import InputError
from simulator.scenario.kinds import behaviour
from simulator.scenario.schema import VERSION, Kind, Scenario

EXAMPLES = Path(__file__).parent / "examples"


def example_names() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.toml"))


def load_scenario(name: str | Path) -> Scenario:
    """Load the scenario in the file `name`, or else the example of that name."""
    path = _find(str(name))
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return _check(table, path.parent)
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: a scenario must be saved as UTF-8.") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{name}: {_in_toml_terms(error)}") from error


def override(scenario: Scenario, **flags: object) -> Scenario:
    """Return the scenario with the flags that were given in place of its own values."""
    given = {key: value for key, value in flags.items() if value is not None}
    table = msgspec.to_builtins(scenario)
    table["learner"] |= {key: given.pop(key) for key in given.keys() & table["learner"].keys()}
    try:
        return msgspec.convert(table | given, Scenario)
    except msgspec.ValidationError as error:
        message = str(error).removesuffix(" - at `$.learner`")
        raise InputError(re.sub(r"`\$\.(?:learner\.)?(\w+)", _as_flag, message)) from error


def vary(scenario: Scenario, values: Mapping[str, object]) -> Scenario:
    """Return the scenario with new values for some keys, which may lie in its tables and lists.

    An entry of a list is named by its place from 0, or else by its `name`, `kind` or `shape`.

    >>> vary(load_scenario("poisoner"), {"kinds.poisoner.options.rate": 1}).kinds[1].options
    {'rate': 1, 'word': 'poison'}
    """
    table = msgspec.to_builtins(scenario)
    try:
        for key, value in values.items():
            table = _with_value(table, re.split(r"[.\[]", key.replace("]", "")), value)
        return _check(table, Path())
    except (ValueError, msgspec.ValidationError) as error:
        given = ", ".join(f"{key} = {value!r}" for key, value in values.items())
        raise InputError(f"With {given}: {_in_toml_terms(error)}") from error


def _with_value(old: Any, path: list[str], value: object) -> Any:
    if not path:
        return value
    step, *rest = path
    if isinstance(old, dict | None):
        return (old or {}) | {step: _with_value((old or {}).get(step), rest, value)}
    entries = old if isinstance(old, list | tuple) else []
    places = [at for at, entry in enumerate(entries) if step in (str(at), label_of(entry))]
    if len(places) != 1:
        raise InputError(f"`{step}` names {len(places) or 'no'} entries of the scenario.")
    return [
        _with_value(each, rest, value) if [at] == places else each for at, each in enumerate(old)
    ]


def label_of(entry: object) -> str:
    """Name an entry of `kinds` or of `stages`. Any other value has an empty name."""
    table = entry if isinstance(entry, dict) else {}
    return str(table.get("name") or table.get("shape") or table.get("kind", "")).rpartition(":")[2]


def _as_flag(key: re.Match[str]) -> str:
    return f"`--{key[1].replace('_', '-')}"


def parse_speed(text: str | None) -> float | str | None:
    try:
        return text if text in (None, "max") else float(str(text))
    except ValueError:
        raise InputError(f"--speed is {text!r}; give a number above zero, or max.") from None


def _find(name: str) -> Path:
    if Path(name).is_file():
        return Path(name)
    if name in example_names():
        return EXAMPLES / f"{name}.toml"
    raise InputError(f"{name} is neither a file nor an example ({', '.join(example_names())}).")


def _check(table: dict[str, Any], folder: Path) -> Scenario:
    version = table.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"`version` is {version}, and this catstream reads version {VERSION}.")
    scenario = msgspec.convert(table, Scenario)
    kinds = tuple(_resolve_paths(kind, folder) for kind in scenario.kinds)
    for index, kind in enumerate(kinds):
        behaviour(kind, f"kinds[{index}]")
    start_from = tuple(str(folder / name) for name in scenario.start_from)
    return replace(scenario, kinds=kinds, start_from=start_from)


def _resolve_paths(kind: Kind, folder: Path) -> Kind:
    """Make a kind's paths start from the scenario's own folder."""
    if ".py:" in kind.kind:
        kind = replace(kind, kind=str(folder / kind.kind))
    if kind.drift and kind.drift.corpus:
        kind = replace(kind, drift=replace(kind.drift, corpus=str(folder / kind.drift.corpus)))
    return kind


def _in_toml_terms(error: Exception) -> str:
    """Reword msgspec's message so that it names the key as the user wrote it."""
    return str(error).replace("`$.", "`").replace("Object contains unknown field", "Unknown key")
