"""What dismissals do to a rule that people stated, and what the pull request is told."""

from functools import partial

import pytest

from sakura.jobs.runner import run_job
from tests.fakes.model import call
from tests.fakes.storage import held_store
from tests.scenarios.entries import entry_file, learned_file
from tests.scenarios.reviewer import bugs
from tests.scenarios.team import calling, closed, corrected, entries, merge, save

RULE = "Use the logger, never print."
ONBOARDED = learned_file("log", RULE, confidence=0.6, sources=["CONTRIBUTING.md"])


async def dismissed(shop, folder, *turns):
    """An open pull request whose finding rests on the rule and has a thumbs-down. With turns, a reason too."""
    shop.answers(review=partial(bugs, memory=["log"]), learn=calling(*turns))
    await shop.deliver(pull := shop.repo.open_pull({f"{folder}/a.py": "print(1)  # BUG\n"}))
    pull.threads[0].react("-1")
    if turns:
        pull.threads[0].reply(f"In {folder} we print.")
    return pull


async def push_and_commit(shop, pull):
    """A review notes the dismissal, and another memory commit comes while the pull request is open."""
    pull.push({"other.py": f"x = {pull.number}\n"})
    await shop.deliver(pull)
    async with shop.project(app=True) as project:
        await run_job(project, shop.followed[-1])


def told(pull):
    return "\n".join(comment.body for comment in pull.comments)


async def is_given_for(shop, path):
    await shop.review(shop.repo.open_pull({path: "print(2)\n"}))
    return RULE in shop.asked("review")[0].prompt


async def test_dismissals_about_two_folders_narrow_the_rule_there_and_cost_it_nothing_elsewhere(shop):
    shop.repo.commit(ONBOARDED)

    for folder in ("scripts", "tools"):
        pull = await dismissed(shop, folder, save("log", "These are run by hand.", paths=[f"{folder}/**"]))
        await merge(shop, pull)
        assert f"`log` no longer applies to `{folder}/**`: These are run by hand." in told(pull)

    [entry] = (await entries(shop)).values()
    assert (entry.content, entry.confidence) == (RULE, 0.6)
    assert [await is_given_for(shop, f"{folder}/b.py") for folder in ("scripts", "tools", "app")] == [
        False,
        False,
        True,
    ]


async def test_an_exception_gives_back_what_its_dismissal_had_cost(shop):
    shop.repo.commit(entry_file("log", RULE))
    pull = await dismissed(shop, "scripts", save("scripts-print", "These are run by hand."))
    await push_and_commit(shop, pull)
    assert (await entries(shop))["log"].confidence == 0.65

    await merge(shop, pull)

    entry = (await entries(shop))["log"]
    assert (entry.confidence, entry.except_in[0].paths, entry.learned) == (1, ("scripts/**",), False)


@pytest.mark.parametrize("paths", [[], ["**"]])
async def test_an_exception_for_everything_is_a_plain_dismissal(shop, paths):
    shop.repo.commit(ONBOARDED)

    await merge(shop, await dismissed(shop, "scripts", save("log", "We print.", paths=paths)))

    entry = (await entries(shop))["log"]
    assert (entry.confidence, entry.except_in) == (0.39, ())


@pytest.mark.parametrize("rule", [ONBOARDED, entry_file("log", RULE, confidence=0.6)])
async def test_a_stated_rule_goes_quiet_only_when_the_pull_request_can_be_told(shop, rule):
    shop.repo.commit(rule)
    await merge(shop, first := await dismissed(shop, "scripts"))
    second = await dismissed(shop, "tools")
    await push_and_commit(shop, second)
    assert ((await entries(shop))["log"].confidence, told(first)) == (0.39, "")

    await merge(shop, second)

    assert (await entries(shop))["log"].confidence < 0.3
    assert "`log` is under confidence 0.3" in told(second)


@pytest.mark.parametrize(
    "turn", [save("log", "By hand.", paths=["scripts/**"]), call("judge_replies", thread=1, rejects=True)]
)
async def test_closing_again_with_an_empty_store_changes_and_says_nothing_more(shop, turn):
    shop.repo.commit(learned_file("log", RULE, confidence=0.4, sources=["AGENTS.md"]))
    await merge(shop, pull := await dismissed(shop, "scripts", turn))
    before, shop.store = (shop.repo.head, told(pull)), held_store()

    await closed(shop, pull)

    assert (shop.model.calls, len(pull.comments), (shop.repo.head, told(pull))) == ([], 1, before)


async def test_a_model_can_neither_retire_nor_silence_what_a_guide_states(shop):
    shop.repo.commit(ONBOARDED)
    shop.answers(learn=calling(call("forget_memory", name="log", reason="Old."), save("log", RULE, confidence=0.31)))

    await merge(shop, (await corrected(shop))[0])

    assert (await entries(shop))["log"].confidence == 0.6


async def test_in_a_change_to_both_places_a_finding_under_the_exception_is_withheld(shop):
    shop.repo.commit(entry_file("log", RULE, except_in=["scripts/**"]))
    shop.answers(review=partial(bugs, memory=["log"]))

    receipt = await shop.review(shop.repo.open_pull({"scripts/a.py": "a = BUG\n", "app/a.py": "print(BUG)\n"}))

    assert [finding.path for finding in receipt.findings] == ["app/a.py"]
    assert [(held.finding.path, held.entry) for held in receipt.withheld] == [("scripts/a.py", "log")]


@pytest.mark.parametrize(("reply", "places"), [("/dismiss Scripts print.", 1), ("/dismiss", 0)])
async def test_the_reason_after_dismiss_is_learned_from(shop, reply, places):
    shop.repo.commit(ONBOARDED)
    shop.answers(review=partial(bugs, memory=["log"]), learn=calling(save("log", "Scripts print.")))
    await shop.deliver(pull := shop.repo.open_pull({"scripts/a.py": "print(1)  # BUG\n"}))
    pull.threads[0].reply(reply)

    await merge(shop, pull)

    assert len((await entries(shop))["log"].except_in) == places
