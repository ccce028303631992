"""Who may use which route, and what the page's own files allow."""

import re

import httpx
import pytest

from sakura.admin.page import serve_page
from sakura.admin.request import User
from tests.scenarios.console import ADMIN, FOR_EVERYONE, VIEWER, routes


def test_a_user_outside_the_group_is_refused_before_anything_is_looked_up_or_validated(console):
    closed = routes(console.get("openapi.json")) - FOR_EVERYONE
    assert len(closed) > 15
    for method, path in closed | {("GET", "/api/no-such-route")}:
        route = re.sub(r"{\w+}", "unknown", path).removeprefix("/api/")
        assert console.call(method, route, "not JSON", user=VIEWER).status_code == 403, (method, path)
    assert console.github.requests == []


def test_a_user_outside_the_group_sees_runs_and_statistics_and_is_told_of_no_other_route(console):
    console.install({})
    console.log("one", job={"kind": "remember", "text": "A private lesson."})
    for route in ("runs", "statistics", "repositories/acme/shop/runs/one"):
        answer = console.call("GET", route, user=VIEWER)
        assert answer.status_code == 200 and "private" not in answer.text
    assert routes(console.call("GET", "openapi.json", user=VIEWER).json()) == FOR_EVERYONE


@pytest.mark.parametrize("use", ["access", "refresh", ""])
def test_only_an_id_token_is_accepted(console, use):
    token = console.cognito.id_token(console.sessions[ADMIN], token_use=use)
    assert console.call("GET", "runs", token=token).status_code == 401


@pytest.mark.parametrize(
    ("groups", "admin"),
    [
        ("super-admin", True),
        ("staff,super-admin", True),
        ("[staff super-admin]", True),
        ("[super-admin, staff]", True),
        ("", False),
        ("not-super-admin", False),
        ("[super-admins Super-Admin]", False),
    ],
)
def test_the_group_is_matched_exactly_however_the_list_is_written(groups, admin):
    assert User.of({"token_use": "id", "sub": "someone", "cognito:groups": groups}).admin is admin


def test_every_reference_in_the_openapi_document_leads_to_a_schema(console):
    answer = console.call("GET", "openapi.json")
    named = set(re.findall(r"#/components/schemas/([\w-]+)", answer.text))
    assert {"Edit", "RunPage", "Statistics"} <= named <= answer.json()["components"]["schemas"].keys()
    assert answer.json()["servers"] == [{"url": console.url}]


@pytest.mark.parametrize("body", ["{", "[]", '"text"', "null", '{"path": "a.md", "text": "\\ud800"}', '{"\\ud800": 1}'])
def test_a_body_that_is_not_what_the_route_takes_is_refused_with_a_message(console, body):
    console.install({})
    answer = console.call("PUT", "repositories/acme/shop/memory/file", body)
    assert answer.status_code == 422 and answer.json()["message"]


def test_refusals_are_in_the_language_of_the_page(console):
    answer = console.call("GET", "audit", user=VIEWER, headers={"Accept-Language": "zh-CN"})
    assert "只有 super-admin" in answer.json()["message"]


def test_the_page_allows_no_inline_code_and_nothing_from_another_site(console):
    page = httpx.get(f"{console.url}/config")
    policy = dict(part.split(" ", 1) for part in page.headers["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert policy["script-src"] == policy["style-src"] == policy["img-src"] == "'self'"
    for address in re.findall(r'(?:src|href)="([^"]+)"', page.text):
        assert "immutable" in httpx.get(console.root + address).headers["Cache-Control"]
    assert console.call("GET", "runs").headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize("path", ["static/v/../api.py", "static/v/../../settings/__init__.py", "static/v/", "other"])
def test_only_the_files_of_the_page_are_served(path):
    assert serve_page(f"/admin/{path}", sign_in=None)["statusCode"] == 404
