"""`extends`: an organisation's entries, rules and settings under a repository's own."""

import pytest

from sakura.errors import InputError, Unavailable
from sakura.github.repository import GitHubRepository
from sakura.hosts.terminal import open_github_project, open_project, working_tree
from sakura.jobs.reviews import review_changes, review_pull
from sakura.jobs.runner import run_job
from sakura.learning.entries import forget_entry
from tests.fakes.model import call
from tests.scenarios.repos import Repo, environment
from tests.scenarios.reviewer import bugs

EXTENDS = {".sakura/config.yml": "extends: acme/Handbook\nmin_severity: minor\n"}
HANDBOOK = {
    "money.py": "CENTS = 100\n",
    ".sakura/config.yml": "fail_on: major\nmin_severity: critical\nextends: acme/further\n",
    ".sakura/entries/cents.md": "---\nevidence: [{path: money.py, quote: CENTS = 100}]\n---\nAmounts are whole cents.",
    ".sakura/entries/stale.md": "---\nevidence: [gone.py]\n---\nThis is stale at home.",
    ".sakura/entries/logging.md": "Log as JSON.",
    ".sakura/rules/errors.md": "# Errors\nName the cause.",
}


@pytest.fixture
def handbook(shop, monkeypatch):
    for name, value in environment(shop.model, **shop.github.env).items():
        monkeypatch.setenv(name, value)
    shop.repo.commit(EXTENDS | {".sakura/entries/ours.md": "---\nname: logging\n---\nLog as text."})
    return shop.github.repo("acme/handbook", HANDBOOK)


async def reviewed(shop, *sets):
    """The receipt, the check's conclusion, and all that the model was told."""
    pull = shop.repo.open_pull({"price.py": "price = BUG\n"})
    async with open_github_project("acme/shop", sets) as project:
        receipt = await review_pull(project, pull.number, post=True, full=False)
    return receipt, pull.check_runs[-1].conclusion, str([asked.messages for asked in shop.model.calls])


async def test_entries_rules_and_settings_apply_under_the_repositorys_own(shop, handbook):
    read = call("read_sakura_docs", doc_path="rules/errors.md")
    shop.answers(review=lambda asked: bugs(asked) if asked.results else read)
    receipt, conclusion, told = await reviewed(shop)
    assert (len(receipt.findings), conclusion) == (1, "failure")
    assert all(text in told for text in ("Amounts are whole cents.", "Log as text.", "Name the cause."))
    assert "Log as JSON." not in told and "stale at home" not in told
    assert receipt.warnings == ("acme/Handbook: The entry stale is held back as stale: its evidence is gone.",)


async def test_an_inherited_entry_is_read_only(shop, handbook):
    heads = shop.repo.head, handbook.head
    async with open_github_project("acme/shop") as project:
        with pytest.raises(InputError):
            await forget_entry(project, (await project.trusted()).settings, "cents")
    assert (shop.repo.head, handbook.head) == heads


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("acme/handbook", "it is private, and this repository is public"),
        ("rival/handbook", "it has another owner"),
        ("acme/missing", "acme/missing"),
        ("acme/..", "OWNER/REPO"),
    ],
)
async def test_what_may_not_or_cannot_be_read_reaches_no_model_and_the_receipt_says_so(shop, handbook, name, why):
    shop.repo.private = False
    shop.github.repo("rival/handbook", HANDBOOK).private = False
    receipt, _, told = await reviewed(shop, f"extends={name}")
    (warning,) = receipt.warnings
    assert warning.startswith(f"Nothing is inherited from {name}") and why in warning.partition("): ")[2]
    assert "whole cents" not in told


@pytest.mark.parametrize("private", [True, False])
async def test_a_clone_inherits_as_its_origin_does(shop, handbook, tmp_path, private):
    shop.repo.private = private
    clone = Repo.create(tmp_path / "clone", EXTENDS)
    clone.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    clone.write({"price.py": "price = 1\n"})
    async with open_project(clone.root) as project:
        await review_changes(project, await working_tree(project).changes())
    assert ("whole cents" in shop.asked("review")[0].prompt) == private


@pytest.mark.parametrize(("down_for", "status"), [(1, "complete"), (99, "failed")])
async def test_an_outage_of_the_other_repository_is_waited_out_or_fails_the_check(
    shop, handbook, monkeypatch, down_for, status
):
    about, outages = GitHubRepository.about, iter(range(down_for))

    async def flaky(repository):
        if repository._remote.name.lower() == "acme/handbook" and next(outages, None) is not None:
            raise Unavailable("GitHub is failing")
        return await about(repository)

    monkeypatch.setattr(GitHubRepository, "about", flaky)
    pull = shop.repo.open_pull({"price.py": "price = BUG\n"})
    async with open_github_project("acme/shop") as project:
        run = await run_job(project, shop.job(pull))
    assert (run.status, [check.conclusion for check in pull.check_runs]) == (status, ["failure"])
