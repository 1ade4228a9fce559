"""Finds a scenario by path or by name, and checks it."""

import re
import tomllib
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
