"""Finds the code that `--engine` or `--system` names."""

from importlib.metadata import entry_points
from pkgutil import resolve_name

from onlinemt.engines.interface import AnyEngine
from onlinemt.errors import InputError

GROUP = "catstream.engines"  # The entry points by which other packages add engines.
# Each is imported only when it is used, as most need a library that would slow every start-up.
BUILT_IN = {
    "huggingface": "onlinemt.neural.engine:HuggingFace",
    "nbest": "onlinemt.engines.lists:Lists",
    "openai": "onlinemt.engines.chat.engine:ChatEngine",
}


def start_engine(specification: str, source_language: str, target_language: str) -> AnyEngine:
    """Make the engine that `NAME:ARGUMENT` names. Another package may take a built-in name."""
    name, _, argument = specification.partition(":")
    others = (
        each for each in entry_points(group=GROUP) if each.dist and each.dist.name != "catstream"
    )
    paths = BUILT_IN | {each.name: f"{each.module}:{each.attr}" for each in others}
    if name not in paths:
        names = ", ".join(sorted(paths))
        raise InputError(f"{name!r} is not an installed engine: choose from {names}.")
    return resolve_name(paths[name])(argument, source_language, target_language)
