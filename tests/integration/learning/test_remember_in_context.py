"""`/remember` that points at a discussion, or names its paths."""

import pytest

from sakura.jobs.runner import run_job
from sakura.learning.understand import parse_wish
from tests.fakes.model import call, error
from tests.fakes.storage import held_store
from tests.scenarios.team import NAIVE, PRINT_IS_FINE, PRINTING, USE_UTC, entries, save


async def obeyed(shop, pull, comment, **fields):
    text = comment.body.rpartition("/remember")[2].strip()
    job = shop.job(pull, kind="remember", comment=comment.id, text=text, sender="maintainer", **fields)
    async with shop.project(app=True) as project:
        await run_job(project, job)


async def in_a_thread(shop, words):
    pull = shop.repo.open_pull(NAIVE)
    thread = pull.review_comment("billing/invoice.py", 2, USE_UTC)
    thread.reply("FOREIGN", by="stranger")
    await obeyed(shop, pull, thread.reply(f"/remember {words}"), in_thread=True)
    return pull, thread


@pytest.mark.parametrize(
    ("words", "given", "paths"),
    [("this", {}, "billing/**"), ("", {"paths": ["*.py"]}, "*.py"), ("--path api/** this", {"paths": []}, "api/**")],
)
async def test_in_a_thread_it_takes_the_lesson_and_paths_from_there_and_shows_them_there(shop, words, given, paths):
    shop.answers(learn=save("utc", "Timestamps come from utc_now.", **given))

    pull, thread = await in_a_thread(shop, words)

    [asked], entry, answer = shop.model.calls, (await entries(shop))["utc"], thread.comments[-1].body
    assert all(seen in asked.prompt for seen in (USE_UTC, "billing/invoice.py", "datetime.now()"))
    assert "FOREIGN" not in asked.prompt
    assert (entry.paths, entry.sources, entry.author) == ((paths,), (thread.comments[2].url,), "@maintainer")
    assert all(shown in answer for shown in ("> Timestamps come from", f"`{paths}`", "/forget utc"))
    assert pull.comments == []


async def test_again_with_an_empty_store_it_changes_and_says_nothing_more(shop):
    shop.answers(learn=save("utc", USE_UTC))
    pull, thread = await in_a_thread(shop, "this")
    head, shop.store = shop.repo.head, held_store()

    await obeyed(shop, pull, thread.comments[2], in_thread=True)

    assert (shop.repo.head, len(thread.comments), len(shop.model.calls)) == (head, 4, 1)


@pytest.mark.parametrize(
    ("answer", "said"),
    [(call("save_memory", question="UTC, or the helper?"), "UTC, or the helper?"), (error(403, "No"), "cannot tell")],
)
async def test_it_asks_when_it_cannot_tell(shop, answer, said):
    shop.answers(learn=answer)

    _, thread = await in_a_thread(shop, "this")

    assert (await entries(shop), said in thread.comments[-1].body) == ({}, True)


@pytest.mark.parametrize("settings", [{}, {"model": "fake"}])
async def test_with_no_model_or_one_that_fails_it_saves_the_words_as_they_are(shop, settings):
    shop.settings = settings
    shop.answers(learn=error(403, "No"))

    _, thread = await in_a_thread(shop, "--path `billing/**` Always use UTC.")

    assert [(entry.content, entry.paths) for entry in (await entries(shop)).values()] == [
        ("Always use UTC.", ("billing/**",))
    ]
    assert ("the model failed" in thread.comments[-1].body) == bool(settings)


async def test_under_a_finding_it_can_withhold_its_kind(shop):
    shop.answers(learn=save("scripts-print", PRINT_IS_FINE, withhold="Printing"))
    await shop.deliver(pull := shop.repo.open_pull(PRINTING))

    await obeyed(shop, pull, pull.threads[0].reply("/remember this is fine in scripts"), in_thread=True)

    assert (await entries(shop))["scripts-print"].withhold == "Printing"
    assert "withheld there: `Printing`" in pull.threads[0].comments[-1].body


async def test_in_the_conversation_this_is_what_maintainers_said_before_and_else_a_question(shop):
    shop.answers(learn=save("utc", USE_UTC))
    first, second = shop.repo.open_pull(NAIVE), shop.repo.open_pull(NAIVE)

    await obeyed(shop, first, first.comment("/remember this"))
    assert (await entries(shop), shop.model.calls) == ({}, [])
    assert "cannot tell" in first.comments[-1].body

    second.comment(USE_UTC)
    await obeyed(shop, second, second.comment("/remember that, please"))
    assert USE_UTC in shop.model.calls[0].prompt
    assert (await entries(shop))["utc"].paths == ()


@pytest.mark.parametrize(
    ("text", "words", "paths"),
    [
        ("--path a/** --path=b/*.{ts,tsx}\nUse it.", "Use it.", ("a/**", "b/*.ts", "b/*.tsx")),
        ('—path "my docs/**" 用中文', "用中文", ("my docs/**",)),
        ("Pass --path to the tool.", "Pass --path to the tool.", ()),
        ("--pathspec is slow", "--pathspec is slow", ()),
    ],
)
def test_paths_come_before_the_words(text, words, paths):
    assert parse_wish(text) == (words, paths)


@pytest.mark.parametrize(
    ("words", "points"),
    [
        ("this!", True),
        ("what @kim said 👆", True),
        ("记住这个", True),
        ("Use this helper.", False),
        ("金额用分", False),
    ],
)
def test_words_that_only_point_are_told_from_a_lesson(words, points):
    assert parse_wish(words).only_points == points


@pytest.mark.parametrize(
    ("text", "why"), [("--path", "needs a pattern"), ("--path [[:digit:]] Use it.", "not a pattern")]
)
async def test_a_wrong_path_is_refused_by_name(shop, text, why):
    pull = shop.repo.open_pull(NAIVE)

    await obeyed(shop, pull, pull.comment(f"/remember {text}"))

    assert (await entries(shop), why in pull.comments[-1].body) == ({}, True)
