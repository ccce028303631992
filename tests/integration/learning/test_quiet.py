"""Memory work that has nothing to add leaves no commit."""

import pytest

from sakura.jobs.runner import run_job
from sakura.learning.reflection import has_news
from tests.fakes.model import call
from tests.fakes.storage import held_store
from tests.scenarios.cycle import editing
from tests.scenarios.entries import entry_file
from tests.scenarios.shop import cart

STARTED = {".sakura/SAKURA.md": "# Shop\n"}
SECTIONS = "## Quality\nAll was read.\n\n## Patterns\nNothing new.\n\n## Rules\n- *Nothing new*\n\n## Lessons\n%s"


async def reflected(shop, pull, **fields):
    await shop.deliver(pull, **fields)
    async with shop.project(app=True) as project:
        return await run_job(project, shop.followed[-1])


def reflections(shop):
    return list(shop.repo.files(under=".sakura/memory/"))


@pytest.mark.parametrize(
    ("notes", "news"),
    [
        ("Nothing new.", False),
        (SECTIONS % "nothing new", False),
        (SECTIONS % "Nothing new, but prices are cents.", True),
        ("## Lessons\n金额用分。\n## Rules\nNothing new", True),
    ],
)
def test_news_is_anything_outside_the_section_on_one_review(notes, news):
    assert has_news(f"# Reflection\n\nhttps://example.com/1\n\n{notes}\n\n<!-- change 1 -->\n") == news


async def test_a_reflection_with_nothing_new_waits_for_the_next_memory_commit(shop):
    shop.repo.commit(STARTED)
    shop.answers(reflection=SECTIONS % "Nothing new.")
    head = shop.repo.head
    await reflected(shop, pull := shop.repo.open_pull(cart(line_5="a = 0")))
    assert shop.repo.head == head

    async with shop.project(app=True) as project:
        await run_job(project, shop.job(pull, kind="remember", text="Prices are cents."))

    assert (len(reflections(shop)), shop.repo.log()[1].sha) == (1, head)


async def test_reflections_with_nothing_new_count_towards_a_consolidation(shop):
    shop.repo.commit(STARTED)
    shop.settings["sakura_memory.consolidation.interval"] = 2
    shop.answers(reflection="Nothing new.", consolidation="UNCHANGED")
    before = len(shop.repo.log())

    for number in range(2):
        await reflected(shop, shop.repo.open_pull(cart(line_5=f"a = {number}")))

    assert (len(reflections(shop)), len(shop.repo.log())) == (2, before + 1)


async def test_the_same_diff_is_reflected_on_once_even_with_an_empty_store(shop):
    shop.repo.commit(STARTED)
    await reflected(shop, pull := shop.repo.open_pull(cart(line_5="a = 0")))

    shop.store = held_store()
    await reflected(shop, pull, full=True, asked=True)
    run = await reflected(shop, shop.repo.open_pull(cart(line_5="a = 0")))

    assert (len(shop.asked("reflection")), len(reflections(shop))) == (1, 1)
    assert "reflected on already" in run.reason


async def test_a_reflection_is_shown_the_rules_that_are_known(shop):
    known = {"AGENTS.md": "Log in English.", ".sakura/rules/money.md": "Prices are cents."}
    shop.repo.commit(STARTED | known | entry_file("time", "Use UTC."))

    await reflected(shop, shop.repo.open_pull(cart(line_5="a = 0")))

    assert all(rule in shop.asked("reflection")[0].prompt for rule in (*known.values(), "Use UTC."))


async def test_the_first_overview_may_read_the_code(shop):
    shop.answers(init=editing(call("read_file", path="till.py"), then="# Shop\nThe till uses the cart."))

    await reflected(shop, shop.repo.open_pull(cart(line_5="a = 0")))

    assert "import cart" in shop.asked("init")[1].results[0]
    assert "The till uses the cart." in shop.repo.read(".sakura/SAKURA.md")
