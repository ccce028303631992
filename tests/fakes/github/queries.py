"""GraphQL requests: checked against the schema, priced as GitHub prices them, and run."""

import functools
from pathlib import Path

import graphql

from tests.fakes.github import specs
from tests.fakes.github.resolvers import Refusal, Resolvers

NODE_LIMIT = 500_000


def execute(github, caller, body):
    """Every failure is a 200 with `errors`."""
    document, errors = _checked(body["query"])
    if errors:
        return {"errors": [error.formatted for error in errors]}
    nodes, requests = _cost(document.definitions[0])
    if nodes > NODE_LIMIT:
        return {"errors": [{"type": "MAX_NODE_LIMIT_EXCEEDED", "message": f"This query requests {nodes:,} nodes"}]}
    github.points += max(round(requests / 100), 1)
    root = Resolvers(github, caller).root()
    result = graphql.execute_sync(schema(), document, root, variable_values=body.get("variables"))
    errors = [_reported(error) for error in result.errors or ()]
    return {"data": result.data} | ({"errors": errors} if errors else {})


def _reported(error):
    if isinstance(cause := error.original_error, Refusal):
        return {"type": cause.kind, "path": error.path, "message": error.message}
    if error.path:
        raise error  # a resolver of the fake is at fault, not the request
    return error.formatted


@functools.cache
def schema():
    return graphql.build_schema(Path(__file__).with_name("schema.graphql").read_text())


@functools.lru_cache(64)
def _checked(text):
    try:
        document = graphql.parse(text)
    except graphql.GraphQLSyntaxError as error:
        return None, [error]
    errors = graphql.validate(schema(), document)
    if specs.INSTALLED and not errors:
        assert not (unfaithful := specs.document_errors(text)), unfaithful
    return document, errors


def _cost(field, parents=1):
    """The most nodes that a selection can give, and the requests that GitHub counts for it."""
    sizes = [int(a.value.value) for a in getattr(field, "arguments", ()) if a.name.value in ("first", "last")]
    reach = parents * sizes[0] if sizes else parents
    costs = [_cost(inner, reach) for inner in field.selection_set.selections] if field.selection_set else []
    costs.append((reach, parents) if sizes else (0, 0))
    return tuple(map(sum, zip(*costs, strict=True)))
