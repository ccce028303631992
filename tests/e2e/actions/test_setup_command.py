"""`sakura setup --actions`."""

import os
import shutil
import subprocess

import pytest
import yaml

from sakura.errors import InputError
from sakura.github.events import ACTIONS
from sakura.setup.workflow import WORKFLOW, github_name, workflow_text
from tests.conftest import need
from tests.scenarios.repos import Repo
from tests.scenarios.stack import ROOT

PINNED = "acme/sakura-reviewer@" + "a" * 40


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "shop", {"docs/a.md": "A\n"})


def test_it_writes_a_workflow_that_actionlint_passes_and_names_the_secret(repo):
    actionlint = need(shutil.which("actionlint", path=os.environ.get("ACTIONS_TOOLS", "") + "/bin"), "actionlint")
    result = repo.sakura("setup", "--actions", "-C", "docs", "--model", "claude-sonnet-5", OPENAI_API_KEY="private")
    assert result.code == 0 and "gh secret set ANTHROPIC_API_KEY" in result.stdout
    assert "private" not in repo.read(WORKFLOW)
    assert subprocess.run([actionlint], cwd=repo.root, capture_output=True, text=True).stdout == ""
    repo.write({WORKFLOW: repo.read(WORKFLOW).replace("github.run_id", "github.nonsense")})
    assert subprocess.run([actionlint], cwd=repo.root, capture_output=True).returncode == 1


def test_a_workflow_that_someone_edited_is_written_over_only_when_forced(repo):
    repo.write({WORKFLOW: "name: Ours\n"})
    arguments = "setup", "--actions", "--action", PINNED
    assert (repo.sakura(*arguments).code, repo.read(WORKFLOW)) == (2, "name: Ours\n")
    assert repo.sakura(*arguments, "--force", "--json").json["changed"]
    assert not repo.sakura(*arguments, "--json").json["changed"]


def test_the_workflow_asks_for_just_the_actions_that_are_handled_and_the_manual_shows_it():
    text = workflow_text("OWNER/REPO@COMMIT", {"SAKURA_MODEL": "gpt-6.1-terra"}, ["OPENAI_API_KEY"])
    triggers = yaml.safe_load(text)[True]  # to YAML 1.1, `on` is a boolean
    typed = {name: set(trigger["types"]) for name, trigger in triggers.items() if isinstance(trigger, dict)}
    assert typed == {name: ACTIONS[name] for name in typed}
    assert text in (ROOT / "docs/actions.md").read_text()


@pytest.mark.parametrize(("action", "model"), [("a/b", "m"), ("a/b@c\n  run: x", "m"), (PINNED, "${{ secrets.X }}")])
def test_what_would_change_the_workflows_meaning_is_refused(action, model):
    with pytest.raises(InputError):
        workflow_text(action, {"SAKURA_MODEL": model}, [])


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("git@github.com:acme/shop.git", "acme/shop"),
        ("https://user:token@github.com/acme/shop.js/", "acme/shop.js"),
        ("https://example.com/github.com/acme/shop", None),
    ],
)
async def test_a_clone_is_named_by_its_origin_on_github(repo, url, name):
    repo.git("remote", "add", "origin", url)
    assert await github_name(repo.root) == name
