"""`sakura review` as its own process, on real repositories, against the fake model and GitHub."""

import os
import pty
import signal
import subprocess
import threading
from contextlib import suppress

import pytest

from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel, call, error
from tests.scenarios.repos import COMMAND, Repo, environment, sakura

GOOD, BUG = "return sum(prices)", "return sum(prices[1:])"
BEFORE = {"cart.py": f"def total(prices):\n    {GOOD}\n", "checkout.py": "from cart import total\n"}
AFTER = {"cart.py": f"def total(prices):\n    {BUG}\n"}
FINDING = {"line": 2, "quote": BUG, "severity": "major", "title": "The first item is free", "body": "It is dropped."}


def reviewer(path="cart.py"):
    def respond(asked):
        if asked.task == "review":
            findings = [FINDING | {"path": path, "suggestion": f"    {GOOD}"}] if BUG in asked.prompt else []
            return call("submit_review", summary="Changes the total.", findings=findings)
        if asked.task == "verify":
            return call("submit_verdicts", verdicts=[{"finding": 1, "keep": True, "reason": "It is."}])
        return "# Shop\n\nA shop whose cart adds up prices. Totals must count every item, the first one too."

    return respond


@pytest.fixture
def model():
    with FakeModel(reviewer()) as model:
        yield model


@pytest.fixture
def github():
    with FakeGitHub() as github:
        yield github


@pytest.fixture
def repo(tmp_path):
    repo = Repo.create(tmp_path, BEFORE)
    repo.write(AFTER)
    return repo


def start(repo, model, **streams):
    return subprocess.Popen([*COMMAND, "review"], cwd=repo.root, env=environment(model, TERM="xterm"), **streams)


def statuses(receipt):
    return {file["path"]: file["status"] for file in receipt["files"]}


def test_a_review_shows_the_finding_and_what_it_reaches_and_writes_nothing(repo, model):
    repo.write({"docs/note.md": "A note.\n"})
    before = repo.git("status", "--porcelain", "--ignored")
    result = sakura("review", "-C", repo.root / "docs", model=model)
    assert (result.code, result.stderr) == (0, "")
    for part in ("The first item is free", "cart.py:2", BUG, GOOD, "cart.py ← checkout.py", "Review complete"):
        assert part in result.stdout
    assert repo.git("status", "--porcelain", "--ignored") == before


def test_json_accounts_for_every_file_and_fail_on_sets_the_exit_code(repo, model):
    model.respond = reviewer("文档/a b.py")
    repo.write(
        {
            "文档/a b.py": AFTER["cart.py"].replace("\n", "\r\n"),
            "cart.py": BEFORE["cart.py"],
            "latin.py": b"name = 'caf\xe9'\n",
            "pack.zip": b"PK\0\1",
            "docs/guide.md": "Guide\n",
            ".sakura/config.yaml": "ignore_paths: docs/\nmin_severity: huge\nreview_draft: true\n",
        }
    )
    result = repo.sakura("review", "--json", "--fail-on", "Major", model=model)
    receipt = result.json
    assert (result.code, receipt["schema"], receipt["status"]) == (1, 1, "complete")
    assert [(finding["path"], finding["line"]) for finding in receipt["findings"]] == [("文档/a b.py", 2)]
    assert statuses(receipt) == {
        **dict.fromkeys(["文档/a b.py", "latin.py"], "reviewed"),
        **dict.fromkeys(["pack.zip", "docs/guide.md", ".sakura/config.yaml"], "skipped"),
    }
    assert all(any(key in warning for warning in receipt["warnings"]) for key in ("min_severity", "review_draft"))
    assert "café" in model.calls[0].prompt


def test_markdown_and_sarif_hold_the_finding_and_the_repositorys_fail_on_applies(repo, model):
    repo.write({".sakura/config.yml": "fail_on: minor\n"})
    markdown = repo.sakura("review", "--format", "markdown", model=model)
    assert (markdown.code, "The first item is free" in markdown.stdout) == (1, True)
    sarif = repo.sakura("review", "--format", "sarif", "--fail-on", "critical", model=model)
    assert (sarif.code, sarif.json["version"], len(sarif.json["runs"][0]["results"])) == (0, "2.1.0", 1)


def test_with_no_model_the_first_line_says_so_and_the_settings_to_paste_follow(repo):
    text, as_json = repo.sakura("review"), repo.sakura("review", "--json")
    assert (text.code, as_json.code, as_json.json["status"]) == (0, 0, "checks_only")
    for said in (text.stdout, as_json.stderr):
        assert said.startswith("No AI review was done")
        assert said.count("SAKURA_MODEL=") == 3


def test_a_model_that_refuses_is_a_failed_review_and_never_a_clean_one(repo, model):
    model.respond = lambda _: error(401, "Incorrect API key provided.", "invalid_api_key")
    result = repo.sakura("review", model=model)
    assert (result.code, "Review failed" in result.stdout, "no findings" in result.stdout) == (3, True, False)


def test_an_unread_file_makes_the_review_partial_which_outranks_findings(repo, model):
    repo.write({"huge.py": "x" * 11_000_000})
    result = repo.sakura("review", "--json", "--fail-on", "minor", model=model)
    assert (result.code, result.json["status"], len(result.json["findings"])) == (3, "partial", 1)
    assert statuses(result.json) == {"cart.py": "reviewed", "huge.py": "unread"}


def test_an_empty_change_costs_nothing(repo, model):
    repo.commit()
    result = repo.sakura("review", "--base", "main", model=model)
    assert (result.code, "nothing has changed" in result.stdout, model.calls) == (0, True, [])


def test_learning_leaves_memory_changed_and_uncommitted(repo, model):
    head = repo.git("rev-parse", "HEAD")
    result = repo.sakura("review", "--learn", "--json", model=model)
    assert (result.code, result.json["status"], "Memory:" in result.stderr) == (0, "complete", True)
    assert list((repo.root / ".sakura/memory").glob("20*.md"))
    assert (repo.git("rev-parse", "HEAD"), repo.git("diff", "--cached")) == (head, "")


def test_ctrl_c_stops_a_review_without_a_traceback(repo, model):
    asked, over = threading.Event(), threading.Event()
    model.respond = lambda _: str((asked.set(), over.wait(120)))
    # A shell that runs the tests in the background has them ignore Ctrl-C, and their children too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with start(repo, model, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert asked.wait(120)
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=60)
    over.set()
    assert (process.returncode, *output) == (130, "", "Interrupted.\n")


def test_a_closed_pipe_is_no_error(repo):
    with start(repo, None, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_progress_goes_to_a_terminal_and_stays_out_of_the_result(repo, model):
    screen, terminal = pty.openpty()
    with start(repo, model, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        seen = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 4096):
                seen += chunk
        result = process.stdout.read()
    os.close(screen)
    assert b"Reviewing" in seen
    assert b"Reviewing" not in result
    assert b"\x1b" not in result


def test_a_pull_request_is_posted_to_only_when_asked(github, model, tmp_path):
    pull = github.repo("acme/shop", BEFORE | {".sakura/config.yml": "fail_on: major\n"}).open_pull(AFTER)
    looked = sakura("review", "--pr", pull.url, "--json", cwd=tmp_path, model=model, **github.env)
    assert (looked.code, len(looked.json["findings"]), list(pull.threads)) == (1, 1, [])
    sakura("review", "--pr", pull.reference, "--post", cwd=tmp_path, model=model, **github.env)
    assert [(thread.path, thread.line) for thread in pull.threads] == [("cart.py", 2)]


def test_posting_with_no_model_is_refused_before_github_is_asked(github):
    result = sakura("review", "--pr", "acme/shop#1", "--post", **github.env)
    assert (result.code, "SAKURA_MODEL" in result.stderr, github.requests) == (2, True, [])


def test_a_pull_request_that_is_not_there_is_wrong_input(github, model):
    github.repo("acme/shop", BEFORE)
    result = sakura("review", "--pr", "acme/shop#99", "--json", model=model, **github.env)
    assert (result.code, result.stdout, "99" in result.stderr) == (2, "", True)
