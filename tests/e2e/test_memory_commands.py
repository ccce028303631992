"""`sakura memory add | list | forget | clear | prompt | tidy | onboard` and `sakura ask`, as a person runs them."""

import os
import pty
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sakura.memory.entries.entry import INDEX
from tests.fakes.model import FakeModel, call, error
from tests.scenarios.cycle import editing
from tests.scenarios.entries import entry_file, learned_file
from tests.scenarios.repos import COMMAND, Repo, sakura

BROKEN = {".sakura/entries/broken.md": "---\nconfidence: high\n---\nText"}
GUIDE = "# Contributing\nWelcome!\n\n- Never use float for money.\n"


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path, {"billing/tax.py": "RATE = 19\n"})


def listed(repo):
    return {entry["name"]: entry for entry in repo.sakura("memory", "list", "--json").json["entries"]}


def test_an_entry_is_added_listed_beside_a_broken_one_and_forgotten(repo):
    repo.write(BROKEN)
    options = ["--category", "Issues", "--type", "feedback", "--name", "金额", "--confidence", "0,9"]

    added = repo.sakura("memory", "add", "Use Decimal.", *options, "--tag", "a,b", "--tag", "c", "--path", "billing/**")
    shown, as_json = repo.sakura("memory", "list"), repo.sakura("memory", "list", "--json").json
    forgotten = repo.sakura("memory", "forget", "金额")

    assert added.stdout == "Added 金额: .sakura/entries/金额.md\n"
    [entry] = as_json["entries"]
    assert (entry["content"], entry["category"], entry["confidence"]) == ("Use Decimal.", "issues", 0.9)
    assert (entry["tags"], entry["paths"]) == (["a", "b", "c"], ["billing/**"])
    assert [broken["path"] for broken in as_json["broken"]] == list(BROKEN)
    assert "Use Decimal." in shown.stdout
    assert "broken.md is broken: confidence" in shown.stderr
    assert (forgotten.code, listed(repo)) == (0, {})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["memory", "add", "A fact.", "--category", "style"], "conventions, patterns, issues, decisions"),
        (["memory", "forget", "nothing"], "no entry named 'nothing'"),
        (["ask", "Why?"], "SAKURA_MODEL"),
    ],
)
def test_wrong_input_exits_with_2_and_writes_nothing(repo, arguments, cause):
    result = repo.sakura(*arguments)

    assert (result.code, repo.git("status", "--short")) == (2, "")
    assert cause in result.stderr


def test_twenty_processes_adding_at_once_leave_twenty_entries_and_a_whole_index(repo):
    def add(number):
        return repo.sakura("memory", "add", f"All twenty start with the same seven words: {number}.")

    with ThreadPoolExecutor(20) as pool:
        results = list(pool.map(add, range(20)))

    entries = listed(repo)
    assert [result.stderr for result in results if result.code] == []
    assert len({entry["content"] for entry in entries.values()}) == 20
    assert all(f"({name}.md)" in repo.read(INDEX) for name in entries)
    assert len(list((repo.root / ".sakura/entries").iterdir())) == 21


def test_clear_in_a_script_removes_entries_only_and_keeps_a_copy(repo):
    repo.write(entry_file("a", "A fact.", pinned=True) | BROKEN | {".sakura/SAKURA.md": "A shop."})

    result = repo.sakura("memory", "clear", "--json").json

    assert result["removed"] == ["a"]
    assert {file.name for file in (repo.root / ".sakura").rglob("*.md")} == {"SAKURA.md", "broken.md"}
    assert "A fact." in Path(result["copy"], ".sakura/entries/a.md").read_text()


@pytest.mark.parametrize(("typed", "left"), [(b"\n", 1), (b"y\n", 0)])
def test_clear_at_a_terminal_asks_first(repo, typed, left):
    repo.write(entry_file("a", "A fact."))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)

    done = subprocess.run([*COMMAND, "memory", "clear"], cwd=repo.root, stdin=terminal, capture_output=True, text=True)

    os.close(keyboard)
    os.close(terminal)
    assert "Remove all" in done.stderr
    assert (done.returncode, len(listed(repo))) == (2 * left, left)


def test_prompt_prints_project_knowledge_guides_and_the_entries_that_apply(repo):
    repo.write(
        {".sakura/SAKURA.md": "A shop.", "billing/AGENTS.md": "Round half up."}
        | entry_file("money", "Use Decimal.", paths=["billing/*.py"])
        | entry_file("css", "No inline styles.", paths=["web/**"])
        | entry_file("quiet", "Unheard.", confidence=0.2)
    )

    everything, billing = repo.sakura("memory", "prompt").stdout, repo.sakura("memory", "prompt", "billing").stdout

    assert all(text in billing for text in ("Project knowledge", "A shop.", "Round half up.", "Use Decimal."))
    assert "No inline styles." not in billing
    assert "No inline styles." in everything
    assert "Unheard." not in everything


def test_ask_reads_but_cannot_write_and_never_sees_a_quiet_entry(repo):
    repo.write(entry_file("money", "Use Decimal.") | entry_file("quiet", "Unheard rates.", confidence=0.2))
    prying = editing(
        call("read_file", path="billing/tax.py"),
        call("read_file", path=".sakura/entries/quiet.md"),
        call("read_sakura_docs", doc_path="entries/quiet.md"),
        call("search_in_files", query="rates"),
        call("search_project_docs", query="rates"),
        then="It is 19.",
    )

    with FakeModel(prying) as model:
        result = repo.sakura("ask", "What", "is the rate?", model=model)

    last = model.calls[-1]
    assert (result.code, result.stdout) == (0, "It is 19.\n")
    assert all(text in last.prompt for text in ("What is the rate?", "Use Decimal.", "RATE = 19"))
    assert "Unheard" not in last.prompt
    assert not {"write_file", "save_memory"} & last.tools.keys()


def test_tidy_says_which_gate_stopped_it_and_a_dry_run_only_shows(repo):
    repo.write(entry_file("a", "A fact.") | learned_file("b", "A fact."))

    early = repo.sakura("memory", "tidy", "--json")
    dry = repo.sakura("memory", "tidy", "--force", "--dry-run")
    forced = repo.sakura("memory", "tidy", "--force")

    assert (early.code, early.json["ran"], early.json["gate"]) == (0, False, "reviews")
    assert "dry run" in dry.stdout
    assert "Merged b (into a)" in dry.stdout
    assert "Merged b (into a)" in forced.stdout
    assert list(listed(repo)) == ["a"]


def test_onboard_with_no_model_copies_the_rules_once_and_says_so(tmp_path):
    (tmp_path / "CONTRIBUTING.md").write_text(GUIDE)

    first, second = (sakura("memory", "onboard", "--json", cwd=tmp_path) for _ in range(2))

    [entry] = listed(Repo(tmp_path)).values()
    assert (entry["content"], entry["sources"]) == ("Never use float for money.", ["CONTRIBUTING.md"])
    assert "word for word" in first.stderr
    assert second.json["changes"] == []


def test_onboard_with_a_model_reads_all_of_a_long_guide_and_gives_each_entry_its_source(repo):
    repo.write({"billing/AGENTS.md": "Some history.\n\n" * 1500 + GUIDE})
    save = editing(call("save_memory", name="money", content="Money is Decimal."))

    with FakeModel(lambda asked: save(asked) if "Never use float" in asked.prompt else "None.", 8000) as model:
        result = repo.sakura("memory", "onboard", "--set", "context_window_tokens=8000", model=model)

    entry = listed(repo)["money"]
    assert (result.code, entry["sources"], entry["paths"]) == (0, ["billing/AGENTS.md"], ["billing/**"])


def test_onboard_writes_nothing_if_the_model_fails(repo):
    repo.commit({"CLAUDE.md": GUIDE})

    with FakeModel(lambda _: error(401, "Bad key.")) as model:
        result = repo.sakura("memory", "onboard", model=model)

    assert (result.code, repo.git("status", "--short")) == (3, "")
