"""Lists the public surface of the installed Sakura, one `owner: fact` a line. A `needs` fact is a required argument.

To pin a release, run this with that release's Python, from the root of this repository:

    ../release/.venv/bin/python -m tests.released.surface ../release/template.yaml > tests/released/surface.txt
"""

import ast
import asyncio
import inspect
import json
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import click
from samtranslator.yaml_helper import yaml_parse

import sakura
from sakura.admin.api import _api
from sakura.cli.main import main
from sakura.settings.keys import all_keys, model_keys
from tests.released.usage import use_every_command

_KEYED_BY_PATH = ("json graph.reach:", "json review.reach:")


def broken_promises(released, today):
    """What is gone, and what a released command, route or tool now needs besides."""
    owners = {fact.partition(": ")[0] for fact in released}
    stricter = {fact for fact in today - released if ": needs " in fact and fact.partition(": ")[0] in owners}
    missing = {fact for fact in released - today if ": needs " not in fact}
    gone = {fact for fact in missing if f"{fact.partition(': may be ')[0]}: may be any text" not in today}
    return sorted({f"gone: {fact}" for fact in gone} | {f"new: {fact}" for fact in stricter})


def commands(command=main, owner="command sakura"):
    yield f"{owner}: exists"
    positions = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for parameter in command.params:
        is_flag = parameter not in positions
        names = [*parameter.opts, *parameter.secondary_opts] if is_flag else [f"argument {positions.index(parameter)}"]
        for name in names:
            yield f"{owner}: takes {name}" + (" alone" if is_flag and parameter.is_flag else "")
            yield from (f"{owner}: takes {name} {choice}" for choice in getattr(parameter.type, "choices", ()))
            if parameter.multiple or parameter.nargs == -1:
                yield f"{owner}: takes {name} many times"
        if parameter.required:
            yield f"{owner}: needs {names[-1]}"
    for name in getattr(command, "commands", ()):
        yield from commands(command.resolve_command(click.Context(command), [name])[1], f"{owner} {name}")


def settings():
    for key in (*all_keys(), *model_keys("NAME")):
        default = key.field.get_default(call_default_factory=True)
        yield f"setting {key.name}: is {key.kind.__name__}, by default {type(default).__name__}"
        yield from (f"setting {key.name}: takes {choice}" for choice in key.choices)


def signature(owner, function):
    yield f"{owner}: is {'async' if inspect.iscoroutinefunction(function) else 'plain'}"
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if variadic:
            yield f"{owner}: takes any {parameter.kind.description}"
        elif parameter.name != "self":
            yield f"{owner}: takes {parameter.name}"
            if parameter.kind != parameter.KEYWORD_ONLY:
                yield f"{owner}: takes {parameter.name} at {position}"
            if parameter.default is parameter.empty:
                yield f"{owner}: needs {parameter.name}"


def clients():
    for client in (sakura.SakuraClient, sakura.AsyncSakuraClient):
        for name, method in inspect.getmembers(client, inspect.isfunction):
            if name.endswith("__") or not name.startswith("_"):
                yield from signature(f"client {client.__name__}.{name}", method)


def values(owner, schema):
    for value in schema.get("enum", ["any text"] if schema.get("type") == "string" else []):
        yield f"{owner}: may be {value}"


def fields(owner, schema, root, above=()):
    """The fields of a JSON schema, at any depth."""
    if reference := schema.get("$ref"):
        target = root
        for step in reference.split("/")[1:]:
            target = target[step]
        if reference not in above:
            yield from fields(owner, target, root, above=(*above, reference))
    for inner in (*schema.get("anyOf", ()), *schema.get("allOf", ()), schema.get("items")):
        if inner:
            yield from fields(owner, inner, root, above=above)
    yield from values(owner, schema)
    yield from (f"{owner}: needs {name}" for name in schema.get("required", ()))
    for name, inner in schema.get("properties", {}).items():
        yield f"{owner}: has {name}"
        yield from fields(f"{owner}.{name}", inner, root, above=above)


def arguments(owner, schema):
    yield f"{owner}: exists"
    yield from fields(owner, schema, schema)


def routes():
    document = json.loads(_api(admin=True).get_openapi_json_schema())
    for name, schema in document["components"]["schemas"].items():
        yield f"schema {name}: exists"
        yield from (f"schema {name}: has {field}" for field in schema.get("properties", ()))
        for field, inner in schema.get("properties", {}).items():
            yield from values(f"schema {name}.{field}", inner)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            owner = f"route {method.upper()} {path}"
            yield f"{owner}: exists"
            for parameter in operation.get("parameters", ()):
                yield f"{owner}: takes {parameter['name']} in {parameter['in']}"
                if parameter.get("required"):
                    yield f"{owner}: needs {parameter['name']}"
            for body in operation.get("requestBody", {}).get("content", {}).values():
                yield from fields(owner, body["schema"], document)
            for body in operation["responses"].get("200", {}).get("content", {}).values():
                answer = body.get("schema", {})
                if reference := answer.get("items", answer).get("$ref"):
                    yield f"{owner}: answers with {reference.rpartition('/')[2]}"


def mcp_tools():
    module = import_module("sakura.cli.mcp_server" if find_spec("sakura.cli.mcp_server") else "sakura.mcp_server")
    for tool in asyncio.run(module.build_server(Path()).list_tools()):
        yield from arguments(f"mcp {tool.name}", tool.input_schema)


def model_tools():
    """Those in each `Tool(name, description, Arguments, …)` or `Finish(…)`: no one scene is offered them all."""
    probe = import_module("sakura.model.probe")._TOOL
    yield from arguments(f"tool {probe['name']}", probe["parameters"])
    package = Path(sakura.__file__).parent
    for file in package.rglob("*.py"):
        source = file.read_text("utf-8")
        if "Tool(" not in source and "Finish(" not in source:
            continue
        module = import_module(".".join(file.relative_to(package.parent).with_suffix("").parts))
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("Tool", "Finish"):
                given = []
                with suppress(NameError):  # a local name ends what can be known
                    for argument in node.args:
                        given += eval(f"[{ast.unparse(argument)}]", vars(module))
                if len(given) >= 3:
                    yield from arguments(f"tool {given[0]}", given[2].model_json_schema())


def template(file):
    document = yaml_parse(file.read_text("utf-8"))
    for name, parameter in document["Parameters"].items():
        yield f"template: takes {name} as {parameter['Type']}"
        yield from (f"template: takes {name} {value}" for value in parameter.get("AllowedValues", ()))
        if "Default" not in parameter:
            yield f"template: needs {name}"
    yield from (f"template: gives {name}" for name in document["Outputs"])
    yield from (f"template: makes {name} as {it['Type']}" for name, it in document["Resources"].items())


def keys(owner, value):
    if isinstance(value, dict):
        for name, inner in value.items():
            yield f"{owner}: has {name}"
            yield from keys(f"{owner}.{name}", inner)
    elif isinstance(value, list):
        for item in value:
            yield from keys(owner, item)


def in_use():
    """The keys that commands print, and the tools that the model is offered meanwhile."""
    with tempfile.TemporaryDirectory() as folder:
        printed, asked = use_every_command(Path(folder))
    for name, document in printed:
        yield from (fact for fact in keys(f"json {name}", document) if not fact.startswith(_KEYED_BY_PATH))
    for call in asked:
        for name, schema in call.tools.items():
            yield from arguments(f"tool {name}", schema)


def surface(template_file):
    parts = (commands(), settings(), clients(), routes(), mcp_tools(), model_tools(), template(template_file), in_use())
    return {fact for part in parts for fact in part}


if __name__ == "__main__":
    print(*sorted(surface(Path(sys.argv[1]))), sep="\n")
