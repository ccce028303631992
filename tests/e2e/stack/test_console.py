"""The console behind the emulator's API Gateway and Cognito."""

import json
import os
import re

import pytest
from playwright.sync_api import expect

from tests.fakes.lambda_runtime import invoke
from tests.scenarios.browser import chromium, follow, open_page, press
from tests.scenarios.console import FOR_EVERYONE, fetch, routes
from tests.scenarios.stack import ROOT

pytestmark = pytest.mark.xdist_group("stack")


def send(stack, method, path, token, **options):
    headers = {"Authorization": token} if token else {}
    return fetch(method, stack.admin_url + path, headers=headers, **options)


def tokens_of_a_new_user(stack, name):
    cognito, password = stack.client("cognito-idp"), "A-long-password-1"
    user = {"UserPoolId": stack.outputs["UserPoolId"], "Username": name}
    cognito.admin_create_user(**user, MessageAction="SUPPRESS", UserAttributes=[{"Name": "email", "Value": name}])
    cognito.admin_set_user_password(**user, Password=password, Permanent=True)
    return cognito.initiate_auth(
        ClientId=stack.outputs["UserPoolClientId"],
        AuthFlow="USER_PASSWORD_AUTH",
        AuthParameters={"USERNAME": name, "PASSWORD": password},
    )["AuthenticationResult"]


@pytest.fixture
def restored_settings(stack):
    yield
    revision = send(stack, "GET", "/api/settings", stack.admin_token).json()["revision"]
    form = {"revision": revision, "changes": {"enable_pr_summary": None}}
    send(stack, "PUT", "/api/settings", stack.admin_token, json=form).raise_for_status()


def test_every_route_needs_an_id_token_and_all_but_runs_and_statistics_need_the_group(stack):
    viewer = tokens_of_a_new_user(stack, "viewer@example.com")
    header, _, signature = viewer["IdToken"].split(".")
    edited = ".".join([header, stack.admin_token.split(".")[1], signature])
    documented = routes(send(stack, "GET", "/api/openapi.json", stack.admin_token).json())
    assert documented > FOR_EVERYONE

    for method, path in sorted(documented):
        filled = re.sub(r"{\w+}", "unknown", path)
        for token in (None, "junk", edited, viewer["AccessToken"], viewer["RefreshToken"]):
            assert send(stack, method, filled, token).status_code == 401, (method, path)
        allowed = (200, 404, 422) if (method, path) in FOR_EVERYONE else (403,)
        assert send(stack, method, filled, viewer["IdToken"]).status_code in allowed, (method, path)


def test_a_sign_out_and_a_disabled_user_are_refused_at_the_next_request(stack):
    leaving, disabled = (tokens_of_a_new_user(stack, f"{name}@example.com") for name in ("leaving", "disabled"))
    assert [send(stack, "GET", "/api/runs", each["IdToken"]).status_code for each in (leaving, disabled)] == [200, 200]
    form = {"refresh_token": leaving["RefreshToken"]}
    assert send(stack, "POST", "/api/sign-out", leaving["IdToken"], json=form).json() == {"revoked": True}
    user = {"UserPoolId": stack.outputs["UserPoolId"], "Username": "disabled@example.com"}
    stack.client("cognito-idp").admin_disable_user(**user)
    assert [send(stack, "GET", "/api/runs", each["IdToken"]).status_code for each in (leaving, disabled)] == [401, 401]


def test_an_admin_edits_memory_starts_work_changes_a_setting_and_finds_it_all_in_the_audit_log(
    stack, new_repo, restored_settings
):
    repo = new_repo(config=None)
    first = repo.open_pull({"price.py": "price = 1 / 0\n"}, title="Set a price")
    stack.settle()
    assert "sakura-ai-summary" not in (first.body or "")

    with chromium() as browser, open_page(browser) as page:
        page.goto(f"{stack.admin_url}/config")
        press(page, "Sign in")
        page.locator("#username").fill(stack.admin_user)
        page.locator("#password").fill(stack.admin_password)
        press(page, "Sign in")

        page.get_by_label("Keep a summary").check()
        press(page, "Save")
        expect(page.locator(".toast")).to_contain_text("Saved")
        second = repo.open_pull({"price2.py": "price2 = 1 / 0\n"})
        stack.settle()
        assert "Sets the first price." in second.body

        page.goto(f"{stack.admin_url}/memory?containing={repo.name}")
        page.get_by_role("heading", name=repo.name, exact=True).click()
        follow(page, "memory.md")
        expect(page.get_by_role("heading", name="memory.md", exact=True)).to_be_visible()
        press(page, "Edit")
        page.get_by_label("Text", exact=True).fill("Prices are **never** divided.\n")
        expect(page.locator(".markdown strong")).to_have_text("never")
        press(page, "Commit")
        expect(page.locator(".toast")).to_contain_text("Committed")
        assert repo.log()[0].subject == "chore(sakura): edit memory.md in the console"
        assert repo.read(".sakura/memory.md") == "Prices are **never** divided.\n"

        press(page, "Delete")
        press(page.get_by_role("dialog"), "Delete")
        expect(page.locator(".toast")).to_contain_text("Deleted")
        assert repo.log()[0].subject == "chore(sakura): delete memory.md in the console"
        assert ".sakura/memory.md" not in repo.files()

        press(page, "Consolidate")
        expect(page.locator(".progress .badge")).to_have_text("Complete")
        assert repo.log()[0].subject.startswith("chore(sakura): consolidate memory")
        expect(page.get_by_role("link", name="memory.md", exact=True)).to_be_visible()

        page.goto(f"{stack.admin_url}/runs?repository={repo.name}")
        follow(page, "Set a price")
        expect(page.locator(".finding")).to_contain_text("Division by zero")
        press(page, "Show what the models were told")
        expect(page.get_by_text("submit_verdicts(")).to_be_visible()

        follow(page, "Audit log")
        done = ["Started memory work", "Deleted a file", "Edited a file", "enable_pr_summaryfalse→true"]
        for place, said in enumerate(done):
            expect(page.locator(".record").nth(place)).to_contain_text(said)
            expect(page.locator(".record").nth(place)).to_contain_text(stack.admin_user)

        press(page, "Sign out")
        expect(page.get_by_role("button", name="Sign in")).to_be_visible()
        assert page.evaluate("sessionStorage.length") == 0


def test_retry_reviews_a_pull_request_whose_run_was_never_started(stack, new_repo):
    repo = new_repo()
    draft = repo.open_pull({"price.py": "price = 1 / 0\n"}, draft=True)
    stack.settle()
    [skipped] = stack.runs(repo, "review")
    send(stack, "POST", f"/api/repositories/{repo.name}/runs/{skipped.job.id}/retry", stack.admin_token)
    stack.settle()
    assert [run.status for run in stack.runs(repo, "review")] == ["skipped", "complete"]
    assert len(draft.threads) == 1 and draft.check_runs[-1].conclusion == "success"


@pytest.mark.parametrize(("sample", "said"), [("admin-page", "<!doctype html>"), ("admin-api", '{"runs":')])
def test_the_function_answers_its_sample_events(stack, sample, said):
    event = json.loads((ROOT / "events" / f"{sample}.json").read_text())
    variables = stack.function("AdminFunction")["Environment"]["Variables"] | {"AWS_ENDPOINT_URL": stack.aws_endpoint}
    kind, answer = invoke(ROOT / "functions/admin", event, os.environ | variables)
    assert (kind, answer["statusCode"]) == ("response", 200) and answer["body"].startswith(said)
