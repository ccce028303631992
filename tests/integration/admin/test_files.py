"""Reading and editing `.sakura/` through the API."""

import asyncio
from datetime import timedelta
from unittest.mock import AsyncMock

import pytest

from sakura.errors import Unavailable
from sakura.memory.entries.credit import Outcomes
from sakura.records import now
from sakura.records.events import Event
from sakura.records.review import Finding
from sakura.records.runs import Outcome
from sakura.storage.audit import Audited
from tests.fakes.github import Symlink
from tests.scenarios.console import wait_for

MEMORY = "repositories/acme/shop/memory"
FILE = f"{MEMORY}/file"
OUTSIDE = [
    "../README.md",
    "rules/../../README.md",
    ".sakura/../README.md",
    "..\\README.md",
    "/README.md",
    "/.sakura/memory.md",
    "../.github/workflows/ci.yml",
    "../.sakura-other/a.md",
    ".git/config",
    "a\0.md",
    "rules//a.md",
    "",
    "..",
]


def save(console, path, text, revision=None):
    return console.call("PUT", FILE, {"path": path, "text": text, "revision": revision})


def edit(console, path, text):
    return save(console, path, text, console.get(FILE, path=path)["revision"])


def delete(console, path):
    return console.call("DELETE", FILE, path=path, revision=console.get(FILE, path=path)["revision"])


async def _cut_off(*_):
    """Stops the request as its time limit does."""
    async with asyncio.timeout(0):
        await asyncio.Event().wait()


def test_creating_editing_and_deleting_are_each_one_commit_and_one_audit_record(console):
    repo, path = console.install({}), "docs/时区, and more.md"
    assert save(console, path, "One\n").status_code == 200
    saved = edit(console, path, "Two\n").json()
    assert repo.read(f".sakura/{path}") == "Two\n"
    assert saved["commit_url"] == f"{repo.url}/commit/{repo.head}"
    assert saved["revision"] == console.get(FILE, path=path)["revision"]
    delete(console, path)

    subjects = [commit.subject for commit in repo.log()[:3]]
    assert subjects == [f"chore(sakura): {verb} {path} in the console" for verb in ("delete", "edit", "create")]
    records = console.get("audit")["records"]
    texts = [(change["before"], change["after"]) for record in records for change in record["changes"]]
    assert texts == [("Two\n", None), ("One\n", "Two\n"), (None, "One\n")]
    assert {record["who"] for record in records} == {"admin@example.com"}


def test_a_commit_whose_fate_is_unknown_is_in_the_audit_log(console, monkeypatch):
    console.install({})
    monkeypatch.setattr("sakura.admin.files.commit_memory", AsyncMock(side_effect=Unavailable("no answer")))
    assert save(console, "a.md", "Mine").status_code == 502
    [record] = console.get("audit")["records"]
    assert (record["action"], record["subject"], record["status"]) == ("file.create", "a.md", "failed")


def test_a_commit_that_lands_after_the_time_out_gets_its_diff_and_its_link(console, monkeypatch):
    repo = console.install({".sakura/a.md": "Old\n"})
    with monkeypatch.context() as cut:
        cut.setattr("sakura.admin.files.commit_memory", _cut_off)
        assert edit(console, "a.md", "Mine\n").status_code == 504
    assert console.get("audit")["records"][0]["status"] == "unconfirmed"

    repo.commit({".sakura/a.md": "Mine\n"}, "chore(sakura): edit a.md in the console")
    late = repo.head
    repo.commit({".sakura/a.md": "Later\n"}, "Edit")
    [record] = console.get("audit")["records"]
    assert (record["status"], record["url"]) == ("done", f"{repo.url}/commit/{late}")
    assert record["diff"][1:] == ["-Old", "+Mine"]


def test_a_failed_try_is_not_given_the_commit_of_the_next_and_is_given_up_in_the_end(console, monkeypatch):
    console.install({".sakura/a.md": "Old\n"})
    with console.failing_commits():
        assert delete(console, "a.md").status_code == 502
    assert delete(console, "a.md").status_code == 200
    monkeypatch.setattr("sakura.admin.late_commits.PATIENCE", timedelta())
    records = console.get("audit")["records"]
    assert [(record["status"], bool(record["url"])) for record in records] == [("done", True), ("failed", False)]
    console.github.requests.clear()
    assert console.get("audit")["records"] == records and console.github.requests == []


def test_an_edit_that_the_first_release_audited_keeps_its_diff(console):
    console.install({})
    bare = {"version": 1, "id": "a", "at": now(), "who": "admin", "action": "file.edit", "repository": "acme/shop"}
    whole = Audited(**bare, changes=[{"name": "a.md", "before": "Old", "after": "New"}])
    wait_for(console.deployment.store().put(whole.key, Audited(**bare)))
    wait_for(console.deployment.store("acme/shop").put(whole.key, whole))
    [record] = console.get("audit")["records"]
    assert (record["status"], record["diff"][1:]) == ("done", ["-Old", "+New"])


def test_a_new_file_is_put_where_it_will_be_found_or_refused(console):
    console.install({".sakura/docs/Billing/a.md": "A"})
    placed = {
        "rules/x": "rules/x.md",
        "Entries/x.md": "entries/x.md",
        "Rules/Y.md": "rules/Y.md",
        ".Sakura/DOCS/billing/b": "docs/Billing/b.md",
        "sakura.md": "SAKURA.md",
        "Config.YML": "config.yml",
    }
    assert {typed: save(console, typed, "Use UTC.").json()["path"] for typed in placed} == placed
    for typed in ("rules/x.txt", "entries/v1.2", "rules/config.yml"):
        assert "End the name with .md" in save(console, typed, "Use UTC.").json()["message"]


@pytest.mark.parametrize(("text", "encoding"), [("體\n", "gb18030"), ("字體\n", "big5"), ("Café €\n", "cp1252")])
def test_a_file_that_is_not_in_unicode_is_never_committed_on_a_guess(console, text, encoding):
    repo = console.install({".sakura/a.md": text.encode(encoding)})
    guessed = console.get(FILE, path="a.md")
    assert edit(console, "a.md", guessed["text"] + "More\n").status_code == 422 and encoding in guessed["encodings"]
    chosen = console.get(FILE, path="a.md", encoding=encoding)
    form = {"path": "a.md", "text": chosen["text"] + "More\n", "revision": chosen["revision"], "encoding": encoding}
    assert console.call("PUT", FILE, form).status_code == 200
    assert repo.read(".sakura/a.md") == f"{text}More\n"


def test_after_an_uninstall_the_audit_log_says_who_edited_a_file_but_not_its_text(console):
    repo = console.install({})
    save(console, "a.md", "Private words")
    gone = Event(id="guid", name="installation", action="deleted", installation=console.github.installation(repo.owner))
    wait_for(console.cloud.dispatch.receive(gone))
    [record] = console.get("audit")["records"]
    assert (record["who"], record["subject"]) == ("admin@example.com", "a.md")
    assert "Private words" not in str(console.deployment.state.items)


def test_no_path_outside_the_folder_can_be_read_written_or_deleted(console):
    repo = console.install({})
    head, readme = repo.head, repo.at().files["README.md"]
    for path in OUTSIDE:
        assert console.call("GET", FILE, path=path).status_code == 422, path
        assert save(console, path, "Mine").status_code == 422, path
        assert console.call("DELETE", FILE, path=path, revision=readme.sha).status_code == 422, path
    for path in ("README.md", "%2e%2e/README.md"):
        assert console.call("GET", FILE, path=path).status_code == 404
    assert repo.head == head


def test_a_link_is_neither_followed_nor_written_through(console):
    repo = console.install({".sakura/link.md": Symlink("../README.md"), ".sakura/up": Symlink("..")})
    head, link = repo.head, console.get(FILE, path="link.md")
    assert link["text"] == "" and "link" in link["locked"]
    assert edit(console, "link.md", "Mine").status_code == 422
    assert console.call("GET", FILE, path="up/README.md").status_code == 404
    assert save(console, "up/README.md", "Mine").status_code == 422
    assert repo.head == head


def test_a_file_cannot_take_the_place_of_a_folder(console):
    console.install({".sakura/rules/a.md": "A"})
    assert "in the way" in save(console, "rules", "Mine").json()["message"]


def test_a_repository_that_is_not_installed_is_never_asked_for(console):
    console.github.repo("acme/shop", {".sakura/memory.md": "Private"})
    assert console.call("GET", FILE, path="memory.md").status_code == 404
    assert save(console, "a.md", "Mine").status_code == 404
    assert console.github.requests == []


def test_an_edit_of_an_older_text_is_refused_with_the_newer_one(console):
    repo = console.install({".sakura/memory.md": "Old\n"})
    revision = console.get(FILE, path="memory.md")["revision"]
    repo.commit({".sakura/memory.md": "Theirs\n"}, "Edit")

    for refusal in (
        save(console, "memory.md", "Mine\n", revision),
        save(console, "Memory.MD", "Mine\n"),
        console.call("DELETE", FILE, path="memory.md", revision=revision),
    ):
        assert (refusal.status_code, refusal.json()["current"]["text"]) == (409, "Theirs\n")
    assert repo.read(".sakura/memory.md") == "Theirs\n" and console.get("audit")["records"] == []
    assert save(console, "memory.md", "Both\n", refusal.json()["current"]["revision"]).status_code == 200


@pytest.mark.parametrize(("theirs", "status"), [(".sakura/memory.md", 409), ("README.md", 200)])
def test_a_commit_that_lands_during_ours_is_a_conflict_only_if_it_touched_the_file(console, theirs, status):
    repo = console.install({".sakura/memory.md": "Old\n"})
    console.github.when("createCommitOnBranch", lambda: repo.commit({theirs: "Theirs\n"}, "Edit"))
    assert edit(console, "memory.md", "Mine\n").status_code == status
    assert repo.read(theirs) == "Theirs\n"


def test_saving_again_after_a_lost_answer_commits_once(console):
    repo = console.install({})
    assert [save(console, "a.md", "Mine\n").status_code for _ in range(2)] == [200, 200]
    assert len(repo.log()) == 2


def test_the_index_follows_the_entries_and_cannot_be_edited(console):
    repo = console.install({".sakura/entries/money.md": "Money is Decimal.\n"})
    save(console, "entries/utc.md", "Use UTC.\n")
    assert "Use UTC." in repo.read(".sakura/entries/MEMORY.md")
    assert repo.read(".sakura/entries/utc.md") == "Use UTC.\n"
    delete(console, "entries/utc.md")
    index = repo.read(".sakura/entries/MEMORY.md")
    assert "Money is Decimal." in index and "UTC" not in index
    assert edit(console, "entries/MEMORY.md", "Mine").status_code == 422


def test_an_entry_that_could_not_be_read_is_refused_with_the_cause(console):
    console.install({})
    answer = save(console, "entries/utc.md", "---\nconfidence: very\n---\nUse UTC.\n")
    assert answer.status_code == 422 and "confidence" in answer.json()["message"]


def test_a_file_may_not_grow_past_its_limit_but_one_that_is_over_it_may_shrink(console):
    limit = "sakura_memory.consolidation.max_memory_chars: 200"
    console.install({".sakura/config.yml": limit, ".sakura/memory.md": "字" * 300})
    assert console.get(FILE, path="memory.md")["limit"] == 200
    assert "the limit is 200" in edit(console, "memory.md", "字" * 301).json()["message"]
    assert edit(console, "memory.md", "字" * 250).status_code == 200
    assert save(console, "docs/long.md", "a" * 100_001).status_code == 422


def test_a_file_saved_on_windows_reads_cleanly_and_keeps_its_line_endings(console):
    repo = console.install({".sakura/a.md": "\ufeffOne\r\n".encode(), ".sakura/logo.png": b"\x89PNG\0"})
    assert console.get(FILE, path="a.md")["text"] == "One\n"
    edit(console, "a.md", "One\nTwo\n")
    assert repo.read(".sakura/a.md") == "One\r\nTwo\r\n"
    assert "not a text file" in console.get(FILE, path="logo.png")["locked"]
    assert delete(console, "logo.png").status_code == 200


def test_a_mistake_in_the_settings_file_is_committed_with_a_warning(console):
    console.install({})
    [warning] = save(console, "config.yml", "min_severty: major\n").json()["warnings"]
    assert "min_severity" in warning


def test_a_protected_branch_gets_a_pull_request_which_is_left_alone_once_approved(console):
    repo = console.install({})
    repo.protected.add("main")
    assert save(console, "a.md", "Mine\n").status_code == 200
    [pull] = repo.pulls.values()
    assert console.get(MEMORY)["proposal_url"] == pull.url and len(repo.log()) == 1
    pull.approve()
    refusal = edit(console, "a.md", "More\n")
    assert refusal.status_code == 503 and pull.url in refusal.json()["message"]


def test_an_entry_shows_its_sources_and_the_record_that_is_not_committed_yet(console):
    header = "confidence: 0.8\nsources: [https://github.com/acme/shop/pull/1]\nevidence: [README.md, gone.py]"
    console.install({".sakura/entries/utc.md": f"---\n{header}\n---\nUse UTC.\n"})
    finding = Finding(id="f", path="a.py", line=1, end_line=1, severity="major", title="", body="", memory=["utc"])
    outcomes = Outcomes(console.deployment.store("acme/shop"))
    wait_for(outcomes.note(2, [Outcome(number=2, finding=finding, outcome="fixed")]))

    entry = console.get(FILE, path="entries/utc.md")["entry"]
    assert (entry["standing"], entry["confidence"], entry["record"]["fixed"]) == ("in_use", 0.85, 1)
    assert entry["sources"] == ["https://github.com/acme/shop/pull/1"]
    assert [item["holds"] for item in entry["evidence"]] == [True, False]


def test_the_tree_marks_entries_that_reach_no_prompt_and_leaves_out_old_reflections(console):
    entries = {"doubted": "---\nconfidence: 0.1\n---\nA", "stale": "---\nevidence: gone.py\n---\nB", "broken": "---\n"}
    reflections = {f".sakura/memory/2026-01-01_PR{number}_abc.md": "R" for number in range(150)}
    console.install(reflections | {f".sakura/entries/{name}.md": text for name, text in entries.items()})
    folder = console.get(MEMORY)
    assert [file["standing"] for file in folder["files"][:3]] == ["broken", "doubted", "stale"]
    assert (folder["files"][3]["path"], folder["left_out"]) == ("memory/2026-01-01_PR149_abc.md", 50)
    assert len(console.get(MEMORY, containing="pr7_")["files"]) == 1


def test_a_repository_that_cannot_be_read_does_not_hide_the_others(console):
    console.install({".sakura/SAKURA.md": "# Shop"})
    console.install({}, "acme/gone")
    del console.github.repos["acme/gone"]
    gone, shop = console.get("repositories")["repositories"]
    assert gone["problem"] and shop["initialised"]


def test_a_search_finds_a_document_and_is_not_listed_as_a_run(console):
    console.install({".sakura/docs/time.md": "# Time\nInvoices use UTC.", ".sakura/docs/money.md": "Use Decimal."})
    found = console.call("POST", f"{MEMORY}/search", {"query": "invoices"}).json()
    assert [hit["path"] for hit in found["results"]] == ["docs/time.md"]
    assert console.get("runs")["runs"] == []


def test_the_preview_has_no_html_image_or_script_link_of_the_author(console):
    text = "---\n<b>\n---\n<script>a</script> ![b](https://example.com/b.png) [c](javascript:d) [e](/f)\n\n|g|\n|-:|"
    html = console.call("POST", "preview", {"path": "a.md", "text": text}).json()["html"]
    assert "&lt;script&gt;" in html and "<th>g</th>" in html
    assert not any(part in html for part in ("<script", "<b>", "<img", 'href="javascript', 'href="/f"'))
