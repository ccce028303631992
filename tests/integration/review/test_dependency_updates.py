"""A change of lock files is reviewed by what moved in them."""

import json

import pytest

from tests.fakes.model import error
from tests.scenarios.reviewer import finding, submit

USE = "const text = marked(source);"


def lock(**versions):
    packages = {f"node_modules/{name}": {"version": v, "integrity": f"sha512-{v}"} for name, v in versions.items()}
    return {"package-lock.json": json.dumps({"packages": packages}, indent=2)}


@pytest.fixture
def update(shop):
    shop.repo.commit(lock(marked="3.0.8", ms="2.1.2") | {"page.js": f"const marked = require('marked');\n{USE}\n"})
    return shop.repo.open_pull(lock(marked="4.0.0", ms="2.1.2"), author="dependabot[bot]")


async def test_the_model_gets_what_moved_and_who_uses_it_and_is_not_asked_twice(shop, update):
    shop.settings["review_bots"] = ["dependabot[bot]"]
    shop.answers(review=submit(finding("page.js", 2, USE)))
    assert (await shop.deliver(update)).status == "complete"
    for asked in (*shop.asked("review"), *shop.asked("verify")):
        assert "marked (3.0.8 -> 4.0.0): page.js:1" in asked.prompt and "sha512" not in asked.prompt
    assert "marked | 3.0.8 | 4.0.0 | major" in shop.asked("review")[0].prompt and USE in update.reviews[0].body

    receipt = await shop.review(update)
    assert (shop.model.calls, [file.status for file in receipt.files]) == ([], ["unchanged"])
    update.push(lock(marked="4.0.0", ms="2.1.3"))
    await shop.review(update)
    assert "ms | 2.1.2 | 2.1.3" in shop.asked("review")[0].prompt


async def test_an_update_that_the_model_failed_to_read_is_no_green(shop, update):
    shop.answers(review=error(401, "Bad key"))
    assert (await shop.review(update)).status == "failed"


async def test_an_ignored_lock_file_is_not_read(shop, update):
    shop.settings["ignore_paths"] = ["package-lock.json"]
    assert ([file.status for file in (await shop.review(update)).files], shop.model.calls) == (["skipped"], [])
