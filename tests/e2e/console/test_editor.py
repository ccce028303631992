"""Reading, searching and editing `.sakura/`, in Chromium."""

from playwright.sync_api import expect

from sakura.memory.entries.credit import Outcomes
from sakura.records.runs import Outcome
from tests.scenarios.browser import follow, press, sign_in, type_into_the_file
from tests.scenarios.console import finding, wait_for

FOLDER = "memory?repository=acme/shop"


def test_a_failed_save_of_a_long_file_is_in_view_and_closing_the_tab_asks_first(page, console):
    console.install({".sakura/SAKURA.md": "Old\n"})
    sign_in(page, console, FOLDER)
    type_into_the_file(page, "A line that is too many.\n" * 200)
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.keyboard.press("Control+s")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.accept()


def test_a_conflict_ends_with_a_merge_and_discarding_asks_first(page, console):
    repo = console.install({".sakura/SAKURA.md": "Old\n"})
    sign_in(page, console, FOLDER)
    type_into_the_file(page, "Mine\n")
    repo.commit({".sakura/SAKURA.md": "Theirs\n"}, "Edit")
    press(page, "Commit")
    press(page, "Discard mine")
    press(page.get_by_role("dialog"), "Cancel")
    page.get_by_label("Text", exact=True).fill("Theirs\nMine\n")
    press(page, "Commit")
    expect(page.locator(".toast")).to_contain_text("Committed")
    assert repo.read(".sakura/SAKURA.md") == "Theirs\nMine\n"


def test_a_taken_name_leads_to_its_file_and_a_delete_goes_on_once_the_newer_text_was_shown(page, console):
    repo = console.install({".sakura/rules/a.md": "Old\n"})
    sign_in(page, console, f"{FOLDER}&create=1")
    page.get_by_label("File name").fill("Rules/a")
    press(page, "Commit")
    expect(page.get_by_role("alert")).to_contain_text("There is a file named rules/a.md already")
    expect(page.get_by_role("button", name="Replace")).to_have_count(0)
    follow(page, "Open that file")

    press(page, "Delete")
    repo.commit({".sakura/rules/a.md": "Newer\n"}, "Edit")
    dialog = page.get_by_role("dialog")
    press(dialog, "Delete")
    expect(dialog).to_contain_text("Press Delete again")
    expect(dialog.locator("pre")).to_have_text("Newer")
    press(dialog, "Delete")
    expect(page.locator(".toast")).to_contain_text("Deleted")
    assert ".sakura/rules/a.md" not in repo.files()


def test_a_file_in_gbk_is_edited_once_its_encoding_is_chosen(page, console):
    repo = console.install({".sakura/SAKURA.md": "The font is 體.\n".encode("gbk")})
    sign_in(page, console, FOLDER)
    expect(page.get_by_role("button", name="Edit")).to_have_count(0)
    page.get_by_label("Encoding").select_option("gb18030")
    press(page, "Edit")
    page.keyboard.type("# ")
    press(page, "Commit")
    expect(page.locator(".toast")).to_contain_text("Committed")
    assert "The font is 體.\n" in repo.read(".sakura/SAKURA.md")


def test_links_lead_to_their_files_a_search_is_in_the_address_and_an_open_finding_counts(page, console):
    links = "[rule](../entries/时区.md) [code](../../src/a%20b.py#L3)"
    repo = console.install({".sakura/docs/a.md": links, ".sakura/entries/时区.md": "Invoices use UTC."})
    cited = Outcome(number=1, finding=finding("f", memory=["时区"]))
    wait_for(Outcomes(console.deployment.store("acme/shop")).note(1, [cited]))
    sign_in(page, console, f"{FOLDER}&file=docs/a.md")
    expect(page.get_by_role("link", name="code")).to_have_attribute("href", f"{repo.url}/blob/HEAD/src/a%20b.py#L3")
    follow(page, "rule")
    expect(page.locator(".entry .legend")).to_have_text("Open1")

    page.get_by_label("Search as a review would").fill("invoices")
    press(page, "Search")
    follow(page.locator(".finding"), "entries/时区.md")
    expect(page.locator(".entry")).to_be_visible()
    page.go_back()
    expect(page.locator(".finding")).to_contain_text("Invoices use UTC.")
    expect(page.get_by_label("Search as a review would")).to_have_value("invoices")


def test_a_finished_stage_shows_its_whole_result_its_commit_and_its_diff(page, console):
    repo = console.install({})
    console.model.respond = lambda asked: "A shop that sells tea."
    wait_for(console.deployment.save_settings({"model": "large"}, over=0))
    console.run_stage("init")
    repo.commit({".sakura/SAKURA.md": None, ".sakura/memory.md": None}, "Start over")
    sign_in(page, console, FOLDER)
    stage = page.locator(".stage").first
    expect(stage).to_contain_text("Initialised .sakura/.")
    made = next(commit for commit in repo.log() if "initial" in commit.subject)
    expect(stage.get_by_role("link", name="See the commit")).to_have_attribute("href", f"{repo.url}/commit/{made.sha}")
    follow(stage, "See the run")
    expect(page.locator(".commit .added", has_text="A shop that sells tea.")).to_be_visible()


def test_a_save_that_github_failed_is_marked_in_the_audit_log(page, console):
    console.install({".sakura/SAKURA.md": "Old\n"})
    with console.failing_commits():
        console.call("PUT", "repositories/acme/shop/memory/file", {"path": "a.md", "text": "Mine"})
    sign_in(page, console, "audit")
    expect(page.locator(".record .badge")).to_have_text("Failed")
    expect(page.locator(".record .notice")).to_contain_text("502")
