"""The settings form, in Chromium."""

from playwright.sync_api import expect

from tests.fakes.model import call
from tests.scenarios.browser import open_page, press, sign_in
from tests.scenarios.console import wait_for


def field(page, key):
    return page.locator(f"[name='{key}']")


def test_a_connection_test_names_its_account_and_is_cleared_by_an_edit(page, console):
    console.model.respond = lambda asked: call(*asked.tools, ready=True)
    console.call("PUT", "accounts/team", {"base_url": console.model.url, "api_key": console.model.key})
    sign_in(page, console, "config")
    test, result = page.get_by_role("button", name="Test connection").first, page.locator(".notice.good")
    field(page, "model").fill("large")
    test.click()
    expect(result).to_contain_text("through the account default")
    field(page, "models.large.account").select_option("team")
    expect(result).to_have_count(0)
    test.click()
    expect(result).to_contain_text("through the account team")

    press(page, "Add a model")
    page.get_by_role("dialog").get_by_role("textbox").fill("spare")
    press(page.get_by_role("dialog"), "Add")
    page.get_by_role("button", name="Edit", exact=True).last.click()
    page.get_by_label("API key").fill("another")
    press(page.get_by_role("dialog"), "Save")
    expect(result).to_have_count(0)
    expect(page.get_by_role("group", name="spare")).to_be_visible()


def test_each_wrong_field_is_marked_and_the_others_read_as_in_the_settings_file(page, console):
    wait_for(console.deployment.save_settings({"model": "large"}, over=0))
    sign_in(page, console, "config")
    typed = {"ignore_paths": "a, b", "daily_tokens": "20.000", "allowed_accounts": "a b", "max_review_batches": "0x10"}
    for key, text in typed.items():
        field(page, key).fill(text)
    press(page, "Save")
    expect(page.locator(".problem:not(:empty)")).to_contain_text(["takes a whole number", "a b is not the login"])
    expect(field(page, "max_review_batches")).to_be_focused()

    field(page, "max_review_batches").fill("")
    expect(page.locator("[aria-invalid]")).to_have_count(1)
    field(page, "allowed_accounts").fill("a, b")
    page.get_by_role("button", name="Restore the default").first.click()
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("pull requests get no review")
    assert console.get("settings")["values"] == {"model": "large"}
    press(page.get_by_role("dialog"), "Save")
    expect(field(page, "ignore_paths")).to_have_value("a\nb")
    saved = {"ignore_paths": ["a", "b"], "daily_tokens": 20_000, "allowed_accounts": ["a", "b"]}
    assert console.get("settings")["values"] == saved


def test_what_is_typed_while_a_save_is_under_way_is_kept_and_is_not_discarded_unasked(page, console):
    sign_in(page, console, "config")
    held = []
    page.route("**/api/settings", lambda route: held.append(route), times=1)
    field(page, "daily_tokens").fill("5")
    field(page, "max_inline_comments").fill("3")
    with page.expect_request("**/api/settings"):
        press(page, "Save")
    field(page, "daily_tokens").fill("")
    field(page, "output_language").fill("fr")
    held[0].continue_()
    expect(page.locator(".toast")).to_contain_text("except for what you typed meanwhile")
    expect(page.locator("main:not([aria-busy]) .savebar")).to_contain_text("Unsaved changes: 2")
    expect(field(page, "output_language")).to_have_value("fr")
    expect(field(page, "output_language")).to_be_focused()
    assert console.get("settings")["values"] == {"daily_tokens": 5, "max_inline_comments": 3}

    press(page, "Discard")
    press(page.get_by_role("dialog"), "Discard")
    expect(field(page, "daily_tokens")).to_have_value("5")


def test_choices_failures_and_results_are_in_chinese(browser, console):
    console.install({})
    console.log("one", job={"kind": "consolidate"}, reason="Consolidated at reflection 5: updated memory.md.")
    console.model.key = "another"
    with open_page(browser, locale="zh-CN") as page:
        sign_in(page, console, "runs")
        expect(page.locator("td.name")).to_contain_text("已整合到第 5 篇反思：更新了 memory.md。")
        page.get_by_role("link", name="设置").click()
        expect(field(page, "min_severity").locator(":checked")).to_have_text("次要 (minor)")
        field(page, "model").fill("large")
        page.get_by_role("button", name="测试连接").first.click()
        expect(page.get_by_role("alert")).to_contain_text("拒绝了 API 密钥")
