"""The page in Chromium, against the real API in this process."""

from playwright.sync_api import expect

from sakura.records.review import FileReceipt, Finding, Receipt
from tests.scenarios.browser import follow, open_page, press, sign_in, type_into_the_file
from tests.scenarios.console import VIEWER

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script><b>bold</b>"
FOLDER = "memory?repository=acme/shop"


def test_markup_in_a_title_a_finding_or_a_memory_file_shows_as_text(page, console):
    def shows_as_text(selector):
        expect(page.locator(selector).first).to_contain_text(MARKUP)
        expect(page.locator("main img:not(.blossom), main script, main a[href^='javascript']")).to_have_count(0)

    text = f"{MARKUP}\n\n![pixel]({console.root}/pixel.png) [link](javascript:alert(3))"
    console.install({".sakura/entries/a.md": f"---\nsources: ['javascript:alert(4)', '{MARKUP}']\n---\n{text}"})
    finding = Finding(id="f", path=MARKUP, line=1, end_line=1, severity="major", title=MARKUP, body=text, quote=MARKUP)
    files = [FileReceipt(path=MARKUP, status="unread", reason=MARKUP)]
    receipt = Receipt(status="partial", base="", head="", summary=MARKUP, findings=[finding], files=files)
    console.log("one", title=MARKUP, reason=MARKUP, url="javascript:alert(5)", receipt=receipt)

    sign_in(page, console, "runs")
    shows_as_text("td")
    follow(page, MARKUP)
    for selector in (".finding h3", ".finding p", ".finding pre", "h1", ".notice", ".files"):
        shows_as_text(selector)

    page.goto(f"{console.url}/{FOLDER}&file=entries/a.md")
    shows_as_text(".markdown")
    shows_as_text(".entry")
    type_into_the_file(page, f"Edited {MARKUP}")
    expect(page.locator(".markdown")).to_have_text(f"Edited {MARKUP}")
    press(page, "Commit")
    expect(page.locator(".toast")).to_contain_text("Committed")
    follow(page, "Audit log")
    shows_as_text(".diff .added")
    assert "/pixel.png" not in [request.path for request in console.requests]


def test_a_conflict_shows_the_newer_text_and_keeps_the_typed_one(page, console):
    repo = console.install({".sakura/SAKURA.md": "Old\n"})
    sign_in(page, console, FOLDER)
    type_into_the_file(page, "Mine 🌸\n")
    expect(page.get_by_text("7 of 3,000 characters")).to_be_visible()
    repo.commit({".sakura/SAKURA.md": "Theirs\n"}, "Edit")
    press(page, "Commit")

    expect(page.get_by_role("alert")).to_contain_text("Theirs")
    expect(page.get_by_label("Text", exact=True)).to_have_value("Mine 🌸\n")
    assert repo.read(".sakura/SAKURA.md") == "Theirs\n"
    press(page, "Replace theirs with mine")
    expect(page.locator(".toast")).to_contain_text("Committed")
    assert repo.read(".sakura/SAKURA.md") == "Mine 🌸\n"


def test_an_expired_token_is_renewed_unnoticed_and_an_ended_session_loses_no_typed_text(page, console):
    repo = console.install({".sakura/SAKURA.md": "Old\n"})
    sign_in(page, console, "config")
    page.get_by_label("Files to skip").fill("docs/**")
    console.cognito.ahead = 3600
    follow(page, "Memory")
    page.get_by_role("link", name="acme/shop").click()
    type_into_the_file(page, "Mine\n")

    console.cognito.ahead = 24 * 3600
    press(page, "Commit")
    with page.expect_navigation():
        press(page, "Sign in")
    expect(page.get_by_label("Text", exact=True)).to_have_value("Mine\n")
    press(page, "Commit")
    expect(page.locator(".toast")).to_contain_text("Committed")
    assert repo.read(".sakura/SAKURA.md") == "Mine\n"
    follow(page, "Settings")
    expect(page.get_by_label("Files to skip")).to_have_value("docs/**")


def test_an_answer_to_a_sign_in_that_this_tab_did_not_start_is_refused(page, console):
    page.goto(f"{console.url}?code=code&state=of-someone-else")
    expect(page.get_by_role("alert")).to_contain_text("did not work")
    assert "/oauth2/token" not in [request.path for request in console.cognito.requests]


def test_a_new_file_can_be_written_with_the_keyboard_alone(page, console):
    repo = console.install({})
    sign_in(page, console, FOLDER)
    page.get_by_role("button", name="New file").press("Enter")
    expect(page.get_by_label("File name")).to_be_focused()
    page.keyboard.type("rules/naming.md")
    for _ in ("Cancel", "Commit", "Text"):
        page.keyboard.press("Tab")
    page.keyboard.type("Name things well.")
    page.keyboard.press("Control+s")
    expect(page.get_by_role("link", name="naming.md")).to_be_visible()
    assert repo.read(".sakura/rules/naming.md") == "Name things well."


def test_an_account_and_a_model_are_added_bound_to_a_role_and_tested(page, console):
    sign_in(page, console, "config")
    press(page, "Add an account")
    dialog = page.get_by_role("dialog")
    for label, value in {"Name": "gateway", "Endpoint": console.model.url, "API key": console.model.key}.items():
        dialog.get_by_label(label).fill(value)
    assert console.model.key not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    press(dialog, "Save")
    expect(dialog).to_have_count(0)
    press(page, "Add a model")
    dialog.get_by_role("textbox").fill("vectors")
    press(dialog, "Add")
    page.get_by_role("group", name="vectors").get_by_label("Account").select_option("gateway")
    page.get_by_label("Vectors for search").fill("vectors")
    page.get_by_role("button", name="Test connection").last.click()
    expect(page.get_by_text("It answers with vectors")).to_be_visible()

    press(page.locator(".savebar"), "Save")
    expect(page.locator(".savebar")).to_be_empty()
    assert console.get("settings")["values"] == {"embedding_model": "vectors", "models.vectors.account": "gateway"}


def test_a_viewer_is_offered_runs_and_statistics_alone(page, console):
    console.cognito.at_the_keyboard = VIEWER
    console.install({})
    console.log("one", status="failed", reason="The model timed out.")
    sign_in(page, console, "runs?repository=acme/shop&run=one")
    expect(page.get_by_text("The model timed out.")).to_be_visible()
    expect(page.locator("nav a")).to_have_text(["Overview", "Runs"])
    expect(page.get_by_role("button", name="Retry")).to_have_count(0)
    page.goto(f"{console.url}/config")
    expect(page.get_by_text("Only the super-admin group")).to_be_visible()


def test_every_page_fits_a_phone_and_follows_the_browser_into_chinese(browser, console):
    console.install({".sakura/SAKURA.md": "long" * 200})
    console.log("one", title="long" * 60)
    titles = {"": "概览", "runs": "运行记录", FOLDER: "acme/shop", "config": "设置", "audit": "审计日志"}
    with open_page(browser, locale="zh-CN", viewport={"width": 360, "height": 700}) as page:
        page.goto(console.url)
        press(page, "登录")
        expect(page.locator(".side")).to_be_visible()
        for place, title in titles.items():
            page.goto(f"{console.url}/{place}")
            expect(page.locator(".heading h1")).to_have_text(title)
            assert page.evaluate("document.documentElement.scrollWidth") == 360, place
