"""Turns a scenario's `kind` and `options` into a function from a segment to its post-edit."""

import inspect
import pkgutil
import runpy
from collections.abc import Callable
from typing import Any

import msgspec

from onlinemt.errors import InputError
from simulator.scenario.kinds import KINDS, SegmentToEdit
from simulator.scenario.schema import Kind

Behaviour = Callable[[SegmentToEdit], str]


def behaviour(kind: Kind, key: str = "kinds") -> Behaviour:
    """The kind's function with its options set. Errors cite `key`, its place in the scenario."""
    function = _find(kind.kind, f"{key}.kind")
    options = _options(function, kind.options, f"{key}.options")

    def post_edit(segment: SegmentToEdit) -> str:
        try:
            text = function(segment, **options)
        except Exception as error:
            raise InputError(f"The kind {kind.kind} raised {error!r}.") from error
        if not isinstance(text, str):
            raise InputError(f"The kind {kind.kind} returned {text!r}, which is not text.")
        return text

    return post_edit


def _find(name: str, key: str) -> Callable[..., str]:
    """A built-in kind, `file.py:function` or `package.module:function`."""
    if name in KINDS:
        return KINDS[name]
    place, _, function = name.rpartition(":")
    if not place:
        raise InputError(f"`{key}` is {name!r}; use {', '.join(KINDS)} or file.py:function.")
    try:
        if place.endswith(".py"):
            found = runpy.run_path(place).get(function)
        else:
            found = pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(f"`{key}` cannot be loaded from {place}: {error}") from error
    if not callable(found):
        raise InputError(f"`{key}`: {place} has no function {function}.")
    return found


def _options(function: Callable[..., str], options: dict[str, Any], key: str) -> dict[str, Any]:
    """The options, checked against the function's parameters and their annotations."""
    signature = inspect.signature(function, eval_str=True)
    try:
        signature.bind(None, **options)
    except TypeError as error:
        known = ", ".join(list(signature.parameters)[1:]) or "no options"
        raise InputError(f"`{key}`: {error}; this kind takes {known}.") from error
    checked = dict(options)
    for name in options.keys() & signature.parameters.keys():
        annotation = signature.parameters[name].annotation
        if annotation is not inspect.Parameter.empty:
            try:
                checked[name] = msgspec.convert(options[name], annotation)
            except msgspec.ValidationError as error:
                raise InputError(f"`{key}.{name}`: {error}") from error
    return checked
