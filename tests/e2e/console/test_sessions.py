"""Tabs, signing out, and accounts' keys, in Chromium."""

from playwright.sync_api import expect

from tests.fakes.cognito import refusal
from tests.scenarios.browser import press, sign_in
from tests.scenarios.console import KEY, wait_for


def test_a_new_tab_shares_the_session_and_can_save_nothing_once_the_first_has_signed_out(page, console):
    console.install({})
    console.log("one", title="A change")
    sign_in(page, console, "runs")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="A change").click(modifiers=["Control"])
    second = opened.value
    expect(second.locator("h1")).to_have_text("A change")
    second.get_by_role("link", name="Settings").click()
    second.get_by_label("Review drafts").check()

    press(page, "Sign out")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    expect(second.locator(".banner")).to_contain_text("Your session has ended")
    press(second, "Save")
    expect(second.locator(".savebar")).to_contain_text("Your session has ended")
    assert console.get("settings")["values"] == {}


def test_a_sign_out_that_fails_says_how_far_it_got(page, console):
    sign_in(page, console, "runs")
    console.fail(502, path="sign-out")
    press(page, "Sign out")
    expect(page.get_by_role("alert")).to_contain_text("You are still signed in: The server is busy or failing")
    console.cognito.fail(refusal("TooManyRequestsException", "Rate exceeded"), path="^/$", skip=3)
    press(page, "Sign out")
    expect(page.locator(".welcome")).to_contain_text("Cognito did not confirm")


def test_a_blank_key_keeps_the_stored_one_and_a_name_that_was_taken_meanwhile_is_refused(page, console):
    sign_in(page, console, "config")
    dialog = page.get_by_role("dialog")
    press(page, "Edit")
    dialog.get_by_label("API key").fill(" ")
    press(dialog, "Save")
    expect(dialog).to_have_count(0)

    console.call("PUT", "accounts/team", {"base_url": "https://first.example/v1", "api_key": "first"})
    press(page, "Add an account")
    dialog.get_by_label("Name").fill("Team")
    press(dialog, "Save")
    expect(dialog.get_by_role("alert")).to_contain_text("There is an account named team already")
    accounts = wait_for(console.deployment.accounts())
    assert [account.api_key.get_secret_value() for account in accounts.values()] == [KEY, "first"]
