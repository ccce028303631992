"""`sakura memory init | consolidate | extract` and `sakura review --learn`, as a person runs them."""

import re

import pytest

from tests.fakes.model import error
from tests.scenarios.cycle import Learner
from tests.scenarios.repos import Repo, sakura


@pytest.fixture
def model():
    with Learner() as model:
        yield model


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path, {"README.md": "# Shop\nSells teapots.\n", "billing/clock.py": "import time\n"})


def test_init_writes_the_folder_once_and_commits_nothing(repo, model):
    first, second = (repo.sakura("memory", "init", "--json", model=model) for _ in range(2))
    assert (first.code, second.code) == (0, 0)
    assert ".sakura/SAKURA.md" in first.json["changed"]
    assert (second.json["changed"], len(model.calls)) == ([], 1)
    assert "already" in second.json["message"]
    assert repo.git("status", "--short") == "?? .sakura/"


def test_init_with_no_model_and_no_git_writes_an_outline_and_says_so(tmp_path):
    (tmp_path / "app.py").write_text("print()\n")
    result = sakura("memory", "init", "-C", tmp_path)
    assert result.code == 0
    assert all(hint in result.stdout for hint in ("SAKURA_MODEL", "delete it and run `sakura memory init`"))
    assert "Python" in (tmp_path / ".sakura/SAKURA.md").read_text()


def test_init_writes_nothing_if_the_model_fails(repo, model):
    model.answers["init"] = error(401, "Incorrect API key", "invalid_api_key")
    result = repo.sakura("memory", "init", model=model)
    assert (result.code, repo.git("status", "--short")) == (3, "")
    assert "401" in result.stderr


def test_a_stage_that_cannot_run_says_why(repo, model):
    results = {
        "SAKURA_MODEL": repo.sakura("memory", "consolidate"),
        "sakura memory init": repo.sakura("memory", "extract", model=model),
        "switched off": repo.sakura("memory", "init", "--set", "sakura_memory.enabled=false"),
    }
    assert all(result.code == 2 and cause in result.stderr for cause, result in results.items())


def test_what_a_review_learns_reaches_the_next_review(repo, model):
    repo.write({"billing/clock.py": "import datetime\n"})
    learned = repo.sakura("review", "--learn", "--json", model=model)
    assert (learned.code, learned.json["status"]) == (0, "complete")
    assert re.search(r"\.sakura/memory/\d{4}-\d\d-\d\d_PR0_[0-9a-f]{7}\.md", learned.stderr)

    assert repo.sakura("memory", "consolidate", "--json", model=model).json["changed"] == [
        ".sakura/SAKURA.md",
        ".sakura/memory.md",
    ]
    assert ".sakura/rules/time.md" in repo.sakura("memory", "extract", model=model).stdout
    repo.write({"billing/clock.py": "import calendar\n"})
    repo.sakura("review", model=model)
    assert repo.read(".sakura/memory.md").strip() in model.prompts("review")[-1]
    assert repo.git("rev-list", "--count", "HEAD") == "1"
