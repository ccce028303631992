"""Holds the fake's traffic against GitHub's published specs, wherever `npm install --prefix tests/specs` has been run.

The fake leaves out fields that Sakura does not read, so an answer need not be whole. What it does hold must be
documented, and of the documented type or null, which GitHub sends more often than it says. A request must be valid.
"""

import functools
import json
import re
from pathlib import Path

import graphql
import jsonschema

PACKAGES = Path(__file__).parents[2] / "specs" / "node_modules" / "@octokit"
INSTALLED = (PACKAGES / "openapi").exists() and (PACKAGES / "graphql-schema").exists()
_SLASHED = {"ref", "basehead", "path"}
"""The parameters of a path that may hold slashes."""
_passed = set()


@functools.cache
def schema():
    introspection = json.loads((PACKAGES / "graphql-schema" / "schema.json").read_bytes())
    return graphql.build_client_schema(introspection.get("data", introspection), assume_valid=True)


def document_errors(text):
    """What GitHub's schema has against a GraphQL document. To use something deprecated is an error."""
    rules = [*graphql.specified_rules, graphql.NoDeprecatedCustomRule]
    return [error.message for error in graphql.validate(schema(), graphql.parse(text), rules)]


@functools.cache
def _description():
    return json.loads((PACKAGES / "openapi" / "generated" / "api.github.com.json").read_bytes())


@functools.cache
def _templates():
    def pattern(template):
        return re.compile(re.sub(r"\{([\w-]+)\}", lambda name: ".+" if name[1] in _SLASHED else "[^/]+", template))

    # The most literal template wins: `/issues/comments/{id}` before `/issues/{number}/{anything}`.
    ordered = sorted(_description()["paths"], key=lambda template: -len(re.sub(r"\{.*?\}", "", template)))
    return [(pattern(template), template) for template in ordered]


@functools.lru_cache(4096)
def template_of(method, path):
    paths = _description()["paths"]
    return next((name for regex, name in _templates() if method.lower() in paths[name] and regex.fullmatch(path)), None)


def exchange_errors(method, path, query, sent, status, answered):
    """What the OpenAPI description has against a request that succeeded, and its answer. Each shape is checked once."""
    if (template := template_of(method, path)) is None:
        return [f"GitHub has no {method} {path}"]
    if (key := (method, template, status, frozenset(query), _shape(sent), _shape(answered))) in _passed:
        return []
    operation = _description()["paths"][template][method.lower()]
    known = {_resolved(parameter)["name"] for parameter in operation.get("parameters", ())}
    errors = [f"it takes no parameter {name}" for name in query.keys() - known]
    errors += ["it is deprecated"] if operation.get("deprecated") else []
    errors += _body_errors(operation.get("requestBody", {}), sent, whole=True)
    if answer := operation["responses"].get(str(status)):
        errors += _body_errors(answer, answered, whole=False)
    else:
        errors.append(f"it never answers {status}")
    if not errors:
        _passed.add(key)
    return [f"{method} {template}: {error}" for error in errors]


def _shape(value):
    if isinstance(value, dict):
        return frozenset((name, _shape(inner)) for name, inner in value.items())
    return frozenset(map(_shape, value[:5])) if isinstance(value, list) else type(value)


def _resolved(node):
    while "$ref" in node:
        node = functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], _description())
    return node


def _body_errors(described, body, *, whole):
    expected = _resolved(described).get("content", {}).get("application/json", {}).get("schema")
    if expected is None or body is None:
        return []
    errors = jsonschema.Draft7Validator(_strict(expected, whole)).iter_errors(body)
    causes = (jsonschema.exceptions.best_match([error]) for error in errors)
    return [f"{cause.json_path}: {cause.message[:200]}" for cause in causes]


def _strict(node, whole, *, closed=True):
    """OpenAPI's dialect as JSON Schema in which an object holds only the properties that are documented."""
    node = _resolved(node)
    kept = ("type", "enum", *(("required", "minItems", "maxItems", "maxLength") if whole else ()))
    strict = {name: node[name] for name in kept if name in node}
    if "items" in node:
        strict["items"] = _strict(node["items"], whole)
    if "properties" in node:
        strict["properties"] = {name: _strict(inner, whole) for name, inner in node["properties"].items()}
        strict["additionalProperties"] = not closed or bool(node.get("additionalProperties"))
    if options := node.get("oneOf") or node.get("anyOf"):
        strict["anyOf"] = [_strict(option, whole, closed="properties" not in node) for option in options]
    if "allOf" in node:
        strict["allOf"] = [_strict(part, whole, closed=False) for part in node["allOf"]]
    return {"if": {"type": "null"}, "else": strict} if node.get("nullable") or not whole else strict
