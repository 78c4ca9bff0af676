"""The OpenAPI document, made from the routes' own request models."""

from typing import Any

from cortexd.api import requests
from cortexd.api.routes import ROUTES
from cortexd.release import VERSION

_REFUSALS = {
    "400": "Bad input",
    "401": "No token, or a wrong one",
    "403": "A foreign Origin or Host",
    "404": "No such item or agent",
    "413": "The body is too large",
    "429": "Too much is waiting; see Retry-After",
    "503": "The store cannot be used",
}
_LISTS = ("threads", "decisions", "commitments", "rules", "facts", "search", "agents")
_TEXT = {"type": "string"}
_EVENT = {
    "type": "object",
    "description": "A record of any supported format. These are the fields of cortexd's own.",
    "properties": dict.fromkeys(("type", "role", "sender", "id", "session", "agent", "channel", "cwd"), _TEXT)
    | {"content": {"type": ["string", "array"]}, "timestamp": {"type": ["string", "number"]}}
    | {"chat": {"enum": ["direct", "group"]}, "owner": {"type": "boolean"}},
}


def document() -> dict[str, Any]:
    paths = {
        route.path: _operation(route.method, route.path, route.summary, route.takes, _json_of(route.path))
        for route in ROUTES
    }
    for method, path, summary, takes, gives in (
        ("POST", "/v1/hook", "What a host's hook or plugin calls", requests.Hook, _json_of("")),
        ("POST", "/v1/ui", "A link to the page, which works once", requests.Request, _json_of("")),
        ("GET", "/v1/events", "Store records; answered after the commit", requests.Request, _json_of("")),
        ("GET", "/v1/changes", "Server-sent events: reset, then change", requests.Request, {"text/event-stream": {}}),
        ("GET", "/metrics", "Prometheus metrics", None, {"text/plain": {}}),
        ("GET", "/openapi.json", "This document", None, _json_of("")),
        ("GET", "/healthz", "Whether the daemon answers", None, _json_of("")),
    ):
        paths[path] = _operation(method, path, summary, takes, gives)
    # Its body is the records, so it takes the rest from the query, as a GET does.
    records = {"schema": {"oneOf": [_EVENT, {"type": "array", "items": _EVENT}]}}
    body = {"required": True, "content": {"application/json": records, "application/x-ndjson": {}}}
    paths["/v1/events"] = {"post": paths["/v1/events"]["get"] | {"requestBody": body}}
    paths["/healthz"]["get"]["security"] = []
    error = {"application/json": {"schema": {"type": "object", "required": ["error"], "properties": {"error": _TEXT}}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "cortexd", "version": VERSION},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {code: {"description": why, "content": error} for code, why in _REFUSALS.items()},
            "schemas": requests.Hook.model_json_schema()["$defs"],
        },
    }


def _json_of(path: str) -> dict[str, Any]:
    return {"application/json": {"schema": {"type": "array" if path.removeprefix("/v1/") in _LISTS else "object"}}}


def _operation(
    method: str, path: str, summary: str, takes: type[requests.Request] | None, gives: dict[str, Any]
) -> dict[str, Any]:
    refusals = {code: {"$ref": f"#/components/responses/{code}"} for code in _REFUSALS}
    operation: dict[str, Any] = {
        "operationId": path.removeprefix("/v1").strip("/").removesuffix(".json").replace("/", "_"),
        "summary": summary,
        "responses": {"200": {"description": summary, "content": gives}} | refusals,
    }
    schema = takes.model_json_schema(ref_template="#/components/schemas/{model}") if takes else {"properties": {}}
    schema.pop("$defs", None)
    if method == "POST":
        operation["requestBody"] = {"content": {"application/json": {"schema": schema}}}
    else:
        operation["parameters"] = [
            {"name": name, "in": "query", "required": name in schema.get("required", ()), "schema": field}
            for name, field in schema["properties"].items()
        ]
    return {method.lower(): operation}
