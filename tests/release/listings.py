"""The public interface as JSON values, laid out so that an addition only adds keys."""

import inspect
import pkgutil
from enum import EnumType
from typing import get_args, get_type_hints

import msgspec
from prometheus_client.parser import text_string_to_metric_families

from streams import commands, events
from tests.release.command_line import all_commands
from tests.release.recorded import without

CALLABLES = {
    "onlinemt:": "train wrap_engine Profile Settings bleumix warm_up",
    "onlinemt:Model.": "load translate",
    "onlinemt:Profile.": "translate learn study study_pair apply forget to_bytes from_bytes",
    "onlinemt.corpora:": "Corpus Pair write_tmx",
    "onlinemt.engines:": "Candidate Engine.translate",
    "onlinemt.moses:": "import_model export_model",
}
# A schema may reword its prose and raise its limits. `required` moves into each property.
LEFT_OUT = "description summary title maxLength maxItems maximum required anyOf mapping"


def library():
    names = [prefix + name for prefix, names in CALLABLES.items() for name in names.split()]
    return {name: signature(pkgutil.resolve_name(name)) for name in names}


def signature(function):
    parameters, required = {}, []
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name == "oracle":  # Of `Profile`, for experiments; it is not documented.
            continue
        about = parameters[parameter.name] = {}
        if parameter.kind is not parameter.KEYWORD_ONLY:
            about["position"] = position
        if parameter.default is parameter.empty:
            required.append(parameter.name)
        elif isinstance(parameter.default, str | float | int | None):
            about["default"] = parameter.default
    if "version" in parameters:  # A format's number is free to rise.
        del parameters["version"]["default"]
    return {"parameters": parameters, "required": required}


def messages():
    """The signature and the fields' JSON Schemas of every class that the two modules have."""
    return {
        f"{module.__name__}:{name}": signature(value) | {"schema": struct_schema(value)}
        for module in (events, commands)
        for name, value in vars(module).items()
        if isinstance(value, msgspec.StructMeta) and value is not msgspec.Struct
        if not value.__struct_config__.array_like  # Such a part of a message names no fields.
    }


def struct_schema(struct):
    found = schema(msgspec.json.schema(struct)["$defs"][struct.__name__])
    fields = without(found["properties"], "version").items()
    # A reference gives a class's own name, which no message holds.
    return {name: without(field, "$ref", "additionalProperties") for name, field in fields}


def constants():
    unions = {"Event": events.Event, "Reply": events.Reply, "Command": commands.Command}
    return {
        "NEXT": events.NEXT,
        "VERSION": type(events.VERSION).__name__,
        **{name: dict.fromkeys(tags(union), True) for name, union in unions.items()},
        **{
            name: schema(msgspec.json.schema(getattr(events, name)))
            for name in ("Name", "Number", "Seconds")
        },
    }


def tags(union):
    return [each.__struct_config__.tag for each in get_args(union)]


def schema(node):
    """A JSON Schema or an OpenAPI description, with its unordered lists made into objects."""
    if isinstance(node, list):
        return [schema(each) for each in node]
    if not isinstance(node, dict):
        return node
    found = {key: schema(value) for key, value in without(node, *LEFT_OUT.split()).items()}
    if "enum" in found:
        found["enum"] = dict.fromkeys(found["enum"], True)
    if "parameters" in found:
        found["parameters"] = {each["name"]: each for each in found["parameters"]}
    if "anyOf" in node:
        found["anyOf"] = {each.get("type", each.get("$ref")): True for each in node["anyOf"]}
    for name, field in found.get("properties", {}).items():
        field["required"] = name in node.get("required", ())
    return found


def openapi(description):
    return schema(without(description, "info"))


def command_line():
    return {name: flags(command) for name, command in all_commands().items()}


def flags(command):
    """Arguments go by their place, since a user never types their names."""
    parameters, required, places = {}, [], 0
    for parameter in command.params:
        name = parameter.opts[0]
        if not name.startswith("-"):
            name = f"argument {(places := places + 1)}"
        about = parameters[name] = {"takes": takes(parameter)}
        if parameter.required:
            required.append(name)
        elif parameter.default is not None:
            defaults = parameter.default if parameter.multiple else [parameter.default]
            about["default"] = " ".join(map(str, defaults))
        if parameter.envvar:
            about["variable"] = parameter.envvar
        if values := choices(get_type_hints(command.callback)[parameter.name]):
            about["choices"] = dict.fromkeys(values, True)
    return {"parameters": parameters, "required": required}


def choices(annotation):
    if isinstance(annotation, EnumType):
        return [member.value for member in annotation]
    return [value for part in get_args(annotation) for value in choices(part)]


def takes(parameter):
    if getattr(parameter, "is_flag", False):
        return "no value"
    return "values" if parameter.multiple or parameter.nargs < 0 else "a value"


def metrics(text, run):
    """Each metric's type, and its series for one run. Times and sizes have no value here."""
    found = {}
    for family in text_string_to_metric_families(text):
        series = found[family.name] = {"type": family.type}
        varies = any(word in family.name for word in ("seconds", "bytes", "active"))
        for name, labels, value, *_ in family.samples:
            if labels.get("run", run) == run:
                pairs = ",".join(f"{label}={labels[label]}" for label in sorted(labels))
                series[f"{name}{{{pairs}}}"] = None if varies else float(value)
    return found
