"""`sakura check`, as a person or a pre-commit hook runs it."""

import shlex
from pathlib import Path

import pytest
import yaml

from tests.fakes.model import FakeModel
from tests.scenarios.entries import entry_file
from tests.scenarios.repos import Repo

NOW = {"language": "python", "pattern": "datetime.now()", "message": "Use utc_now()", "severity": "major"}
OLD = "old = datetime.now()\n"


@pytest.fixture
def repo(tmp_path):
    entries = entry_file("utc", "Workers run abroad.", check=NOW) | entry_file("odd", "A.", check={"language": "cobol"})
    repo = Repo.create(tmp_path, {"a.py": OLD, "vendor/b.py": OLD, "c.py": "c = 1\n"} | entries)
    repo.write({"a.py": f"{OLD}new = datetime.now()\n", "c.py": "c = 2\n", "notes.txt": OLD})
    return repo


def places(result):
    return [(finding["path"], finding["line"]) for finding in result.json["findings"]]


def test_only_added_lines_are_checked_and_no_model_is_asked(repo):
    with FakeModel() as model:
        result = repo.sakura("check", "--json", model=model)

    assert (result.code, result.json["status"], places(result)) == (0, "checks_only", [("a.py", 2)])
    assert [file["status"] for file in result.json["files"]] == ["reviewed", "reviewed", "skipped"]
    assert "entry odd is invalid" in result.json["warnings"][0]
    assert model.requests == []
    assert result.json["findings"] == repo.sakura("review", "--json").json["findings"]


def test_all_checks_every_line_of_the_projects_own_files(repo):
    result = repo.sakura("check", "--all", "--json", "--fail-on", "major")

    assert (result.code, places(result)) == (1, [("a.py", 1), ("a.py", 2)])


def test_the_pre_commit_hook_fails_only_for_the_files_that_it_is_given(repo):
    [hook] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    arguments = [*shlex.split(hook["entry"])[1:], *hook["args"]]
    repo.git("add", "--all")

    guilty, clean = repo.sakura(*arguments, "a.py", "c.py"), repo.sakura(*arguments, "c.py")

    assert (guilty.code, clean.code) == (1, 0)
    assert "Use utc_now()" in guilty.stdout


def test_a_path_that_is_not_there_is_refused_rather_than_passed(repo):
    result = repo.sakura("check", "missing.py")

    assert result.code == 2
    assert "missing.py" in result.stderr


def test_it_says_so_when_the_only_check_is_invalid(repo):
    (repo.root / ".sakura/entries/utc.md").unlink()

    assert "nothing was checked" in repo.sakura("check", "--json").json["warnings"][-1]
