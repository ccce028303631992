"""`sakura event`, each time in a new process with an empty SAKURA_HOME."""

import json
from functools import partial
from pathlib import Path

import pytest

from tests.scenarios.actions import Actions
from tests.scenarios.cycle import editing, write
from tests.scenarios.repos import sakura
from tests.scenarios.reviewer import bugs
from tests.scenarios.shop import cart
from tests.scenarios.team import PRINT_IS_FINE, PRINTING, calling, save


@pytest.fixture
def actions(shop, tmp_path):
    return Actions(shop, tmp_path)


def test_a_teams_week(shop, actions):
    shop.repo.commit({".sakura/config.yml": "fail_on: major\n"})
    shop.answers(
        review=partial(bugs, title="Prints instead of logging"),
        reply="Nothing collects what a worker prints.",
        learn=calling([save("scripts-print", PRINT_IS_FINE)]),
        init="# Shop\nIt sells teapots.",
        reflection="## Lessons\nScripts print.",
        consolidation=editing(write("SAKURA.md", "# Shop\nNew.\n"), write("memory.md", "# Lessons\nNew.\n")),
    )

    def code(webhook):
        result = actions.command(webhook)
        assert result.code in (0, 1), result.stderr
        return result.code

    pull = shop.repo.open_pull(PRINTING)
    assert code(pull.webhook) == 1
    assert "Prints instead of logging" in actions.written("GITHUB_STEP_SUMMARY")
    outputs = dict(line.split("=", 1) for line in actions.written("GITHUB_OUTPUT").splitlines())
    assert (outputs["status"], outputs["findings"]) == ("complete", "1")
    assert len(json.loads(Path(outputs["receipt"]).read_text())["findings"]) == 1

    pull.push(cart(line_5="total = 1"))
    assert code(pull.webhook) == 1
    assert ["scripts/export.py" in asked.prompt for asked in shop.asked("review")] == [False]
    (thread,) = pull.threads

    thread.reply("Why does that matter?")
    code(pull.webhook)
    assert "Nothing collects" in thread.comments[-1].body
    assert pull.check_runs[-1].conclusion == "failure"

    thread.react("-1")
    thread.reply(PRINT_IS_FINE)
    assert code(pull.webhook) == 0
    assert (pull.check_runs[-1].conclusion, shop.asked("review")) == ("success", [])

    pull.merge()
    assert code(next(hook for hook in shop.repo.webhooks if hook.action == "closed")) == 0
    assert PRINT_IS_FINE in shop.repo.read(".sakura/entries/scripts-print.md")

    following = shop.repo.open_pull({"scripts/report.py": "print(total)  # BUG\n"})
    result = actions.command(following.webhook, "--json")
    assert [held["entry"] for held in result.json["receipt"]["withheld"]] == ["scripts-print"]
    assert (result.code, following.threads) == (0, [])

    def consolidations():
        return sum("consolidate memory" in commit.subject for commit in shop.repo.log())

    counted = []
    for number in range(3):
        code(shop.repo.open_pull(cart(line_9=f"price = {number}")).webhook)
        counted.append(consolidations())
    assert counted == [0, 1, 1], "the fifth review consolidates, and no other"


def test_a_forks_own_run_says_what_to_do_and_touches_nothing(shop, actions):
    pull = shop.repo.open_pull(PRINTING, author="visitor", fork=True)
    result = actions.command(pull.webhook, OPENAI_API_KEY="")
    assert (result.code, shop.github.requests, shop.model.calls) == (0, [], [])
    assert "/review" in result.stdout and "/review" in actions.written("GITHUB_STEP_SUMMARY")


def test_an_event_that_needs_nothing_needs_no_token_and_loads_no_steps(shop, actions):
    pull = shop.repo.open_pull(PRINTING)
    pull.comment("Looks good to me.")
    result = actions.command(pull.webhook, GITHUB_TOKEN="", PYTHONPROFILEIMPORTTIME="1")
    assert (result.code, result.stdout.strip()) == (0, "This event needs nothing.")
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "sakura.jobs.dispatch" in loaded and not {"openai", "anthropic", "boto3", "sakura.jobs.table"} & loaded


def test_a_wrong_token_or_no_event_is_wrong_usage(shop, actions):
    assert actions.command(shop.repo.open_pull(PRINTING).webhook, GITHUB_TOKEN="wrong").code == 2
    result = sakura("event")
    assert result.code == 2 and "--name and --path" in result.stderr
