"""What we ask of GitHub, and what the fake answers, by GitHub's own specs: `npm install --prefix tests/specs`.

Once they are installed, the fake also holds the traffic of every other test against them.
"""

import importlib
import pkgutil
import re

import graphql
import httpx
import pytest

import sakura.github
from tests.conftest import need
from tests.fakes.github import FakeGitHub, queries, shapes, specs
from tests.fakes.github.routes import OPEN, ROUTES


@pytest.fixture(autouse=True)
def installed():
    need(specs.INSTALLED, "npm install --prefix tests/specs")


def documents():
    for module in pkgutil.iter_modules(sakura.github.__path__, "sakura.github."):
        for value in vars(importlib.import_module(module.name)).values():
            texts = value.values() if isinstance(value, dict) else [value]
            yield from (text for text in texts if isinstance(text, str) and re.match(r"(query|mutation) ?[({]", text))


def test_every_graphql_document_is_valid_and_uses_nothing_deprecated():
    errors = {document: specs.document_errors(document) for document in documents()}
    assert len(errors) >= 12
    assert {document: found for document, found in errors.items() if found} == {}


@pytest.mark.parametrize(("field", "complaint"), [("databaseId", "deprecated"), ("colour", "Cannot query")])
def test_a_deprecated_or_invented_field_is_refused(field, complaint):
    (error,) = specs.document_errors(f'query {{ node(id: "1") {{ ... on PullRequestReview {{ {field} }} }} }}')
    assert complaint in error


def test_the_fakes_schema_is_a_part_of_githubs():
    def members(kind):
        fields = getattr(kind, "fields", {})
        yield from ((name, str(field.type)) for name, field in fields.items())
        for name, field in fields.items():
            yield from ((name, key, str(argument.type)) for key, argument in getattr(field, "args", {}).items())
        yield from getattr(kind, "values", ())

    ours = {name: kind for name, kind in queries.schema().type_map.items() if not graphql.is_introspection_type(kind)}
    invented = {name: set(members(kind)) - set(members(specs.schema().type_map[name])) for name, kind in ours.items()}
    assert {name: found for name, found in invented.items() if found} == {}


def test_every_route_of_the_fake_is_one_of_githubs():
    def example(pattern):
        path = pattern.pattern.replace("(?P<repo>[^/]+/[^/]+)", "acme/shop").replace("\\.", ".")
        return re.sub(r"\(\?P<\w+>.*?\)", "1", path)

    routes = [(method, example(pattern)) for method, pattern, access, _ in ROUTES if access != OPEN]
    assert [route for route in routes if not specs.template_of(*route)] == []


@pytest.mark.parametrize(
    ("change", "complaint"), [({"id": "7"}, "is not of type 'integer'"), ({"colour": "red"}, "'colour' was unexpected")]
)
def test_a_fake_that_answers_what_github_does_not_fails_its_test(monkeypatch, change, complaint):
    honest = shapes.repository
    monkeypatch.setattr(shapes, "repository", lambda repo: honest(repo) | change)

    def ask():
        with FakeGitHub() as github:
            github.repo("acme/shop")
            httpx.get(f"{github.url}/repos/acme/shop", headers={"Authorization": f"Bearer {github.token}"})

    with pytest.raises(AssertionError, match=complaint):
        ask()


def test_a_request_that_lacks_a_required_field_is_refused():
    (error,) = specs.exchange_errors("POST", "/repos/acme/shop/issues/1/comments", {}, {}, 201, {"id": 1})
    assert "'body' is a required property" in error
