"""What the `learn` task is given when a pull request closes, and what code makes of its answers."""

from functools import partial

import pytest

from sakura.jobs.runner import run_job
from tests.fakes.model import call, error
from tests.scenarios.entries import entry_file, learned_file
from tests.scenarios.reviewer import bugs
from tests.scenarios.shop import cart
from tests.scenarios.team import (
    AWARE,
    CHECK,
    CLOCK,
    NAIVE,
    PRINT_IS_FINE,
    PRINTING,
    USE_UTC,
    calling,
    closed,
    corrected,
    entries,
    merge,
    outcomes,
    save,
)

TITLE = "Prints instead of logging"


async def disputed(shop, reply, *turns, files=PRINTING, **finding):
    """A merged pull request with that reply to its one finding, after the model has taken its turns."""
    shop.answers(review=partial(bugs, title=TITLE, **finding), learn=calling(*turns))
    pull = shop.repo.open_pull(files)
    await shop.deliver(pull)
    comment = pull.threads[0].reply(reply)
    await merge(shop, pull)
    return pull, comment


def told(shop):
    return "\n".join(shop.asked("learn")[-1].results)


async def test_a_reason_becomes_an_entry_that_withholds_though_the_model_passes_the_bare_minimum(shop):
    _, reply = await disputed(shop, PRINT_IS_FINE, save("scripts-print", PRINT_IS_FINE))

    entry = (await entries(shop))["scripts-print"]
    assert (entry.withhold, entry.paths, entry.sources) == (TITLE, ("scripts/**",), (reply.url,))
    assert await outcomes(shop) == ["dismissed"]


@pytest.mark.parametrize(("path", "elsewhere"), [("tool.py", "app/tool.py"), ("app/[id]/page.py", "app/i/page.py")])
async def test_a_kind_is_withheld_beside_the_dismissed_finding_and_nowhere_else(shop, path, elsewhere):
    await disputed(shop, PRINT_IS_FINE, save("scripts-print", PRINT_IS_FINE), files={path: "print(1)  # BUG\n"})

    beside = path.replace(".py", "_2.py")
    receipt = await shop.review(shop.repo.open_pull(dict.fromkeys((beside, elsewhere), "print(2)  # BUG\n")))

    assert [held.finding.path for held in receipt.withheld] == [beside]
    assert [finding.path for finding in receipt.findings] == [elsewhere]


async def test_a_forgotten_dismissal_withholds_no_more_and_is_not_learned_again(shop):
    pull, _ = await disputed(shop, PRINT_IS_FINE, save("scripts-print", PRINT_IS_FINE))
    async with shop.project(app=True) as project:
        await run_job(project, shop.job(pull, kind="forget", text="scripts-print"))

    await closed(shop, pull)

    assert len((await shop.review(shop.repo.open_pull({"scripts/b.py": "print(2)  # BUG\n"}))).findings) == 1


@pytest.mark.parametrize("finding", [{"severity": "critical"}, {"memory": ["log"]}])
async def test_dismissing_a_critical_finding_or_one_that_cites_an_entry_makes_no_entry(shop, finding):
    shop.repo.commit(entry_file("log", "Use the logger."))

    await disputed(shop, PRINT_IS_FINE, save("scripts-print", PRINT_IS_FINE), **finding)

    assert (list(await entries(shop)), await outcomes(shop)) == (["log"], ["dismissed"])
    assert "Not saved" in told(shop)


@pytest.mark.parametrize("order", [1, -1])
async def test_a_lesson_from_a_reply_that_rejects_nothing_withholds_nothing(shop, order):
    calls = [call("judge_replies", thread=1, rejects=False), save("log", "Scripts log too.", withhold="printing")]

    await disputed(shop, "Stimmt, auch Skripte sollen loggen.", calls[::order])

    assert ((await entries(shop))["log"].withhold, await outcomes(shop)) == (None, ["ignored"])


@pytest.mark.parametrize("reply", ["/remember Scripts print.", "> By design."])
async def test_a_reply_that_cannot_be_a_reason_costs_no_call(shop, reply):
    await disputed(shop, reply)

    assert shop.model.calls == []


@pytest.mark.parametrize("reply", ["Why is that bad?", "Good catch!"])
async def test_a_reply_that_was_judged_no_rejection_is_not_studied(shop, reply):
    pull = shop.repo.open_pull(PRINTING)
    await shop.deliver(pull)
    await shop.deliver(pull, kind="reply", comment=pull.threads[0].reply(reply).id)

    await merge(shop, pull)

    assert shop.model.calls == []


async def test_a_comment_that_changed_nothing_or_only_repeats_a_finding_costs_no_call(shop):
    pull = shop.repo.open_pull(cart(line_5="a = 0", line_50="b = BUG"))
    await shop.deliver(pull)
    pull.review_comment("cart.py", 5, "We always start at one.")
    pull.review_comment("cart.py", 50, "This is a bug.")
    pull.push(cart(line_5="a = 0", line_50="b = 1"))

    run = await merge(shop, pull)

    assert (run.status, shop.model.calls) == ("skipped", [])


async def test_no_word_of_an_outsider_or_a_bot_reaches_the_model(shop):
    shop.repo.collaborators["helper[bot]"] = "write"
    pull = shop.repo.open_pull(NAIVE, author="stranger", fork=True, title="FOREIGN", body="FOREIGN")
    thread = pull.review_comment("billing/invoice.py", 2, "FOREIGN", by="stranger")
    thread.reply("FOREIGN", by="helper[bot]")
    thread.reply(f"> FOREIGN\n\n{USE_UTC}")
    pull.review("FOREIGN", by="stranger")
    pull.push(AWARE, "FOREIGN")

    await merge(shop, pull)

    (asked,) = shop.model.calls
    assert USE_UTC in asked.prompt
    assert "FOREIGN" not in asked.prompt


async def test_the_body_of_a_review_can_teach_and_yield_a_check(shop):
    shop.answers(learn=calling(save("utc", USE_UTC, check=CHECK)))
    pull = shop.repo.open_pull(NAIVE)
    review = pull.review(USE_UTC)
    pull.push(AWARE)

    await merge(shop, pull)

    entry = (await entries(shop))["utc"]
    assert (entry.sources, entry.check) == ((review.url,), CHECK)


async def test_sources_are_real_and_evidence_that_is_not_there_is_left_out(shop):
    shop.repo.commit(CLOCK)
    evidence = [{"path": "billing/clock.py", "quote": quote} for quote in ("def utc_now(", "def local_now(")]
    lesson = save("utc", USE_UTC, sources=["https://example.com/made-up"], evidence=evidence, withhold="timestamps")
    shop.answers(learn=calling(lesson))
    pull, comment = await corrected(shop)

    await merge(shop, pull)

    entry = (await entries(shop))["utc"]
    assert (entry.sources, entry.withhold) == ((comment.url,), None)
    assert [item.quote for item in entry.evidence] == ["def utc_now("]


async def test_a_near_twin_is_updated(shop):
    shop.repo.commit(learned_file("time", USE_UTC.replace("always ", ""), sources=["earlier"]))
    shop.answers(learn=calling(save("utc", USE_UTC)))
    pull, comment = await corrected(shop)

    await merge(shop, pull)

    assert {name: entry.sources for name, entry in (await entries(shop)).items()} == {"time": ("earlier", comment.url)}


@pytest.mark.parametrize(
    ("check", "why"),
    [
        ({"pattern": "time.time()"}, "does not match the code that was criticised"),
        ({"language": "go"}, "does not match the code that was criticised"),
        ({"pattern": "$F()"}, "also matches the fixed code"),
        ({"pattern": "datetime.$F($$$)"}, "more than 3 places"),
        ({"pattern": "datetime.now("}, "brackets"),
    ],
)
async def test_a_refused_check_says_why_and_does_not_lose_its_entry(shop, check, why):
    shop.repo.commit({"dates.py": "datetime.fromisoformat(text)\n" * 4})
    shop.answers(learn=calling(save("utc", USE_UTC, check=CHECK | check)))

    await merge(shop, (await corrected(shop))[0])

    assert why in told(shop)
    assert (await entries(shop))["utc"].check is None


async def test_a_mended_check_is_accepted(shop):
    shop.answers(
        learn=calling(save("utc", USE_UTC, check=CHECK | {"pattern": "$F()"}), save("utc", USE_UTC, check=CHECK))
    )

    run = await merge(shop, (await corrected(shop))[0])

    assert ((await entries(shop))["utc"].check, run.reason) == (CHECK, "Added utc.")


async def test_a_failed_study_is_visible_and_is_done_when_the_job_comes_again(shop):
    shop.answers(learn=error(401, "Wrong key"))
    pull, _ = await corrected(shop)
    assert (await merge(shop, pull)).status == "failed"

    shop.answers(learn=calling(save("utc", USE_UTC)))
    await closed(shop, pull)

    assert list(await entries(shop)) == ["utc"]


async def test_a_failed_study_is_made_up_for_once_the_model_answers_again(shop):
    shop.answers(learn=error(401, "Wrong key"))
    pull, comment = await corrected(shop)
    await merge(shop, pull)

    shop.answers(learn=calling(save("utc", USE_UTC)))
    await shop.deliver(shop.repo.open_pull(cart(line_5="a = 0")))
    async with shop.project(app=True) as project:
        await run_job(project, shop.followed[-1])

    assert (await entries(shop))["utc"].sources == (comment.url,)


@pytest.mark.parametrize(
    ("given", "paths", "evidence"),
    [
        ({}, ("billing/**",), ["billing/invoice.py"]),
        ({"paths": [], "evidence": []}, (), []),
        ({"paths": ["*.py"]}, ("*.py",), []),
        ({"check": CHECK}, (), []),
    ],
)
async def test_a_lesson_that_names_no_place_is_tied_to_the_code_that_was_corrected(shop, given, paths, evidence):
    shop.answers(learn=calling(save("utc", USE_UTC, **given)))

    await merge(shop, (await corrected(shop))[0])

    entry = (await entries(shop))["utc"]
    assert (entry.paths, [item.path for item in entry.evidence]) == (paths, evidence)
    assert "No entries are known" in shop.asked("learn")[0].prompt


@pytest.mark.parametrize("name", ["utc", "time"])
@pytest.mark.parametrize(("before", "after"), [([], set()), (["mail/**"], {"mail/**", "billing/**"})])
async def test_a_lesson_met_again_elsewhere_applies_there_too_and_nowhere_less(shop, name, before, after):
    shop.repo.commit(learned_file("time", USE_UTC, paths=before))
    shop.answers(learn=calling(save(name, USE_UTC)))

    await merge(shop, (await corrected(shop))[0])

    entry = (await entries(shop))["time"]
    assert (set(entry.paths), entry.evidence) == (after, ())


async def test_more_threads_than_the_window_holds_are_all_read(shop):
    shop.settings["context_window_tokens"] = 12_000
    pull = shop.repo.open_pull({f"part_{number}.py": "x = 0\n" for number in range(20)})
    for number in range(20):
        pull.review_comment(f"part_{number}.py", 1, f"Remark {number}. " + "Start at one. " * 100)
    pull.push({f"part_{number}.py": "x = 1\n" for number in range(20)})

    await merge(shop, pull)

    prompts = [asked.prompt for asked in shop.asked("learn")]
    assert len(prompts) > 1
    assert all(sum(f"Remark {number}. " in prompt for prompt in prompts) == 1 for number in range(20))


@pytest.mark.parametrize("settings", [{}, {"model": "fake", "sakura_memory.learning.enabled": False}])
async def test_with_no_model_or_learning_switched_off_nothing_is_asked(shop, settings):
    shop.settings = settings

    run = await merge(shop, (await corrected(shop))[0])

    assert run.status != "failed"
    assert shop.model.calls == []


async def test_ten_reviews_that_recall_one_rule_add_no_entry_and_no_confidence(shop):
    shop.repo.commit(learned_file("log", "Use the logger.", confidence=0.7))
    shop.answers(review=partial(bugs, memory=["log"]))

    for number in range(10):
        await shop.deliver(pull := shop.repo.open_pull({f"part_{number}.py": "print(1)  # BUG\n"}))
        async with shop.project(app=True) as project:
            await run_job(project, shop.followed[-1])
        await merge(shop, pull)

    assert await outcomes(shop) == ["ignored"] * 10
    assert {name: entry.confidence for name, entry in (await entries(shop)).items()} == {"log": 0.7}
