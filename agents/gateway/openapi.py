"""The OpenAPI description, made from the routes and their types."""

import json
import re
from importlib.metadata import version
from inspect import getdoc, signature

import msgspec

from agents.gateway import api, bodies
from agents.gateway.protocols import routing
from agents.gateway.protocols.endpoint import Json

REFERENCE = "#/components/schemas/{name}"
JSON = "application/json"
FORMS = "application/x-www-form-urlencoded", "multipart/form-data"
REFUSALS = {
    "400": "The call is malformed, has an unknown parameter or field, or is past a limit.",
    "401": "The token is missing or wrong.",
    "403": "The token is for another name, other profiles or a lower role.",
    "404": "There is no such profile, translator, entry or term.",
    "409": "The profile was learned on another model, or a restore may not overwrite it.",
    "410": "The worker no longer holds the backup that was under way. Begin again.",
    "412": "The server does not run the model that the call names.",
    "413": "The body is too large.",
    "429": "Too many calls wait for this profile. Try again after `Retry-After` seconds.",
    "503": "The agents or their engine cannot answer. Try again after `Retry-After` seconds.",
}


def describe() -> Json:
    paths: dict[str, Json] = {}
    for route in api.ROUTES:
        paths.setdefault(route.path, {})[route.method.lower()] = operation(route)
    for path, candidates in routing.PATHS.items():
        paths[path] = tool_operations(path, candidates)
    types = [each for route in api.ROUTES for each in (route.takes, route.gives)]
    named = [bodies.ErrorBody, *(each for each in types if isinstance(each, type))]
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "catstream",
            "summary": "Machine translation that learns from every post-edit",
            "version": version("catstream"),
        },
        "paths": paths,
        "security": [{}, {"token": []}],
        "components": {
            "schemas": schemas(named),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def schemas(types: list[type]) -> Json:
    """Describe the types. Each schema has its class's name, without the ending `Body`."""
    components = msgspec.json.schema_components(types, ref_template=REFERENCE)[1]
    return json.loads(re.sub(r'(?<=\w)Body"', '"', json.dumps(components)))


def operation(route: api.Route) -> Json:
    success: Json = {"204": {"description": "Done."}}
    if isinstance(route.gives, str):
        success = {"200": response("The file.", route.gives, {"type": "string"})}
    elif route.gives:
        success = {"200": response(getdoc(route.gives), JSON, reference(route.gives))}
    described = {
        "operationId": route.action.__name__,
        "summary": getdoc(route.action),
        "description": f"The least role that may make this call: {route.needs.name.lower()}.",
        "parameters": [
            *path_parameters(route.path),
            *query_parameters(route.query),
            *query_parameters(None if route.is_about_people else bodies.PairQuery),
        ],
        "responses": success | refusals(reference(bodies.ErrorBody)),
    }
    if isinstance(route.takes, str):
        return described | body([route.takes], {"type": "string"})
    return described | (body([JSON], reference(route.takes)) if route.takes else {})


def tool_operations(path: str, candidates: list[routing.Candidate]) -> Json:
    """Describe a path of the CAT tools' protocols, with the fields of all that share it."""
    takes = [endpoint.takes for _, endpoint in candidates]
    schemas = [inline_schema(fields) for fields in takes]
    required = set.intersection(*(set(schema["required"]) for schema in schemas))
    parameters = {
        parameter["name"]: parameter | {"required": parameter["name"] in required}
        for fields in takes
        for parameter in query_parameters(fields)
    }
    bodies_of_refusals = [msgspec.to_builtins(each.refusal(400, "")) for each, _ in candidates]
    refusal = any_of([{"type": "object", "required": list(each)} for each in bodies_of_refusals])
    answer = msgspec.json.schema(signature(candidates[0][1].action).return_annotation)
    shared = {
        "tags": [protocol.name for protocol, _ in candidates],
        "summary": " ".join(getdoc(fields) or "" for fields in takes),
        "responses": {"200": response("The protocol's answer.", JSON, answer)} | refusals(refusal),
    }
    return {
        "parameters": path_parameters(path),
        "get": shared | {"parameters": list(parameters.values())},
        "post": shared | body([*FORMS, JSON], any_of(schemas)),
    }


def any_of(schemas: list[Json]) -> Json:
    return {"anyOf": schemas} if len(schemas) > 1 else schemas[0]


def path_parameters(path: str) -> list[Json]:
    return [
        {"name": name, "in": "path", "required": True, "schema": msgspec.json.schema(bodies.Name)}
        for name in re.findall(r"{(\w+)}", path)
    ]


def query_parameters(fields: type | None) -> list[Json]:
    schema = inline_schema(fields) if fields else {}
    return [
        {"name": name, "in": "query", "required": name in schema["required"], "schema": field}
        for name, field in schema.get("properties", {}).items()
    ]


def inline_schema(fields: type) -> Json:
    return msgspec.json.schema_components([fields], ref_template=REFERENCE)[1][fields.__name__]


def refusals(schema: Json) -> Json:
    explained = {status: response(reason, JSON, schema) for status, reason in REFUSALS.items()}
    return explained | {"401": response(REFUSALS["401"], "text/plain", {"type": "string"})}


def body(kinds: list[str], schema: Json) -> Json:
    content = {kind: {"schema": schema} for kind in kinds}
    return {"requestBody": {"required": True, "content": content}}


def response(description: str | None, kind: str, schema: Json) -> Json:
    return {"description": description, "content": {kind: {"schema": schema}}}


def reference(struct: type) -> Json:
    return {"$ref": REFERENCE.format(name=struct.__name__.removesuffix("Body"))}
