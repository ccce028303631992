"""A request that is made once is noted, and one that is made again becomes a rule."""

from datetime import timedelta

import pytest

from sakura.learning.studied import STUDIED
from sakura.records import now
from tests.fakes.storage import held_store
from tests.scenarios.entries import entry_file, learned_file
from tests.scenarios.team import CHECK, CLOCK, NAIVE, USE_UTC, calling, closed, corrected, entries, merge, save

MOCK = "Tests mock the network."


async def asked_to_mock(shop, path, *turns):
    """A merged pull request in which a maintainer asked for that, and the comment."""
    shop.answers(learn=calling(*turns))
    pull = shop.repo.open_pull({path: "fetch()\n"})
    thread = pull.review_comment(path, 1, "Can this use a mock?")
    pull.push({path: "mocked()\n"})
    await merge(shop, pull)
    return pull, thread.comments[0]


async def is_given_to_a_review(shop, text):
    await shop.review(shop.repo.open_pull({"tests/test_next.py": "fetch()\n"}))
    return text in shop.asked("review")[0].prompt


@pytest.mark.parametrize("doubt", [{"tentative": True}, {"confidence": 0.1}])
async def test_a_possible_one_off_reaches_no_review_until_another_pull_request_asks_again(shop, doubt):
    lesson = save("mock", MOCK, paths=["tests/**"], **doubt)
    _, first = await asked_to_mock(shop, "tests/test_a.py", lesson)
    assert (await entries(shop))["mock"].confidence < 0.3
    assert not await is_given_to_a_review(shop, MOCK)

    shop.store = held_store()
    _, second = await asked_to_mock(shop, "tests/test_b.py", lesson)

    assert all(seen in shop.asked("learn")[0].prompt for seen in ("tentative", MOCK, "tests/**", first.url))
    entry = (await entries(shop))["mock"]
    assert (entry.confidence, entry.tentative_until, entry.sources) == (0.7, None, (first.url, second.url))
    assert await is_given_to_a_review(shop, MOCK)


async def test_saying_it_twice_in_one_pull_request_is_no_repetition(shop):
    await asked_to_mock(shop, "tests/test_a.py", save("mock", MOCK, tentative=True), save("mock", f"{MOCK} Always."))

    assert (await entries(shop))["mock"].tentative


async def test_a_doubt_does_not_demote_a_rule(shop):
    shop.repo.commit(learned_file("mock", MOCK, confidence=0.7))

    await asked_to_mock(shop, "tests/test_a.py", save("mock", MOCK, tentative=True, confidence=0.1))

    assert await is_given_to_a_review(shop, MOCK)


async def test_a_tentative_lesson_expires_and_one_that_dismissals_silenced_does_not(shop):
    expired = {"confidence": 0.2, "tentative_until": now() - timedelta(days=1), "sources": ["earlier"]}
    shop.repo.commit(learned_file("mock", MOCK, **expired) | learned_file("silenced", "Log.", confidence=0.1))

    _, comment = await asked_to_mock(shop, "tests/test_a.py", save("again", MOCK, tentative=True))

    found = await entries(shop)
    assert (set(found), found["again"].tentative, found["again"].sources) == (
        {"again", "silenced"},
        True,
        (comment.url,),
    )


async def test_an_update_takes_no_path_quote_or_check_away(shop):
    quote = {"path": "billing/clock.py", "quote": "def utc_now("}
    shop.repo.commit(CLOCK | learned_file("utc", "Use utc_now().", paths=["mail/**"], evidence=[quote], check=CHECK))
    refused = CHECK | {"pattern": "$F()"}
    shop.answers(learn=calling(save("utc", USE_UTC, paths=["billing/**"], evidence=[], check=refused)))

    await merge(shop, (await corrected(shop))[0])

    entry = (await entries(shop))["utc"]
    assert (entry.content, entry.paths, entry.check) == (USE_UTC, ("mail/**", "billing/**"), CHECK)
    assert [item.quote for item in entry.evidence] == [quote["quote"]]


async def test_an_entry_that_was_shown_in_brief_is_shown_whole_before_it_is_replaced(shop):
    files = learned_file("far", "Nothing alike. " * 20 + "Zebras graze.")
    for number in range(20):
        files |= learned_file(f"near-{number}", f"Use mock {number}.")
    shop.repo.commit(files)

    await asked_to_mock(shop, "tests/test_a.py", save("far", MOCK))

    assert "Zebras graze." not in shop.asked("learn")[0].prompt
    assert "Zebras graze." in shop.asked("learn")[1].results[0]
    assert "Zebras graze." in (await entries(shop))["far"].content


async def test_the_learner_is_told_that_its_check_was_kept(shop):
    shop.answers(learn=calling(save("utc", USE_UTC, check=CHECK)))

    await merge(shop, (await corrected(shop))[0])

    assert "check passed" in shop.asked("learn")[1].results[0]


async def test_a_fix_in_another_file_is_learned_from(shop):
    pull = shop.repo.open_pull(NAIVE)
    pull.review_comment("billing/invoice.py", 2, "Every change to billing needs a test.")
    pull.push({"tests/test_stamp.py": "assert stamp(one).due\n"})

    await merge(shop, pull)

    assert "+assert stamp(one).due" in shop.asked("learn")[0].prompt


async def test_learning_again_with_an_empty_store_changes_nothing_even_after_a_forget(shop):
    shop.repo.commit(entry_file("other", "Use Decimal."))
    pull, _ = await asked_to_mock(shop, "tests/test_a.py", save("mock", MOCK, tentative=True))
    shop.repo.commit({".sakura/entries/mock.md": None})
    head, shop.store = shop.repo.head, held_store()

    await closed(shop, pull)

    assert (shop.model.calls, shop.repo.head) == ([], head)


async def test_a_broken_record_of_studied_threads_is_written_anew(shop):
    shop.repo.commit({STUDIED: "<<<<<<< ours\n"})

    await asked_to_mock(shop, "tests/test_a.py", save("mock", MOCK))

    assert '"threads"' in shop.repo.read(STUDIED)
