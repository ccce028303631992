"""Chromium, for tests of the console's page."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.conftest import need

PATIENCE_MILLISECONDS = 120_000


@contextmanager
def chromium():
    program = need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@contextmanager
def open_page(browser, **options):
    """Fails if a script throws, or if the Content-Security-Policy has to stop anything."""
    problems = []
    with browser.new_context(**{"locale": "en-US"} | options) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        page.on("pageerror", lambda error: problems.append(error.stack or error.message))
        page.on("console", lambda said: "Content Security Policy" in said.text and problems.append(said.text))
        try:
            yield page
        finally:
            assert not problems, problems


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).click()


def sign_in(page, console, place):
    """Open a page of the in-process console, whose user pool asks for no password."""
    page.goto(f"{console.url}/{place}")
    page.locator(".welcome .primary").click()
    expect(page.locator("main h1").first).not_to_have_text("Sakura Reviewer")


def type_into_the_file(page, text):
    press(page, "Edit")
    page.get_by_label("Text", exact=True).fill(text)
