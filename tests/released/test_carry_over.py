"""Today's code carries on from what the last release stored. See story.py."""

import json
from pathlib import Path

import pytest

from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel
from tests.released.story import FACTS, OPEN, Team, restore
from tests.released.usage import learning
from tests.scenarios.reviewer import reviewer

STORED = json.loads(Path(__file__).with_name("stored.json").read_text("utf-8"))


@pytest.fixture
def team(tmp_path):
    with FakeGitHub() as github, FakeModel(reviewer(learn=learning)) as model:
        yield Team(tmp_path, github, model)


@pytest.fixture
def pull(team):
    return restore(team, STORED)


def review(team, pull, *options):
    return team.sakura("review", "--pr", pull.reference, "--post", *options)


def ids(findings):
    return sorted(finding["id"] for finding in findings)


def said(pull):
    return pull.body, len(pull.reviews), [len(thread.comments) for thread in pull.threads], len(pull.comments)


def test_a_reviewed_pull_request_costs_no_model_call_and_nothing_is_said_or_learned_again(team, pull):
    before = said(pull), team.repo.head
    receipt = review(team, pull, "--learn")
    assert (receipt["status"], ids(receipt["findings"])) == ("complete", sorted(STORED["findings"]))
    assert [file["status"] for file in receipt["files"]] == ["unchanged", "unchanged"]
    assert (team.model.calls, said(pull), team.repo.head) == ([], *before)


def test_after_a_push_only_the_new_finding_is_posted_and_the_summary_is_replaced(team, pull):
    pull.push({"cart.py": f"import till\n{OPEN['cart.py']}", "tax.py": "rate = None  # BUG\n"})
    receipt = review(team, pull, "--full")
    assert [thread.path for thread in pull.threads] == ["cart.py", "tax.py"]
    assert (len(receipt["findings"]), receipt["fixed"]) == (3, [])
    assert set(STORED["findings"]) < set(ids(receipt["findings"]))
    assert [pull.body.count(text) for text in ("Start the till.", "Touches till.py", "Touches tax.py")] == [1, 1, 1]


def test_entries_open_whole_and_saying_one_again_adds_none(team, pull):
    listed = team.sakura("memory", "list")["entries"]
    for old, new in zip(STORED["entries"], listed, strict=True):
        assert {key: new[key] for key in old} == old
    assert team.memory() == STORED["memory"]
    assert team.sakura("memory", "add", FACTS["cents"])["name"] == "cents"
    assert (team.memory().keys(), team.model.calls) == (STORED["memory"].keys(), [])


def test_what_was_learned_from_is_not_read_again(team, pull):
    assert team.sakura("memory", "init")["changed"] == []
    assert team.sakura("memory", "backfill", "acme/shop")["changes"] == []
    assert (team.model.calls, team.memory()) == ([], STORED["memory"])


def test_it_is_the_stored_state_that_spares_the_model(team, pull):
    (team.home / "state.sqlite").unlink()
    team.checkout.write({".sakura/entries/scripts-print.md": None})
    team.sakura("memory", "backfill", "acme/shop")
    assert "learn" in {call.task for call in team.model.calls}
