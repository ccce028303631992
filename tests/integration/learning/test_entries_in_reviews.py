"""What a review says of the entries that it was not given."""

from tests.scenarios.entries import entry_file
from tests.scenarios.shop import cart


async def test_entries_that_do_not_fit_the_prompt_are_counted_in_the_receipt(shop):
    shop.settings["sakura_memory.entries.max_prompt_chars"] = 600
    files = entry_file("elsewhere", "Not for the cart.", paths=["web/**"])
    for number in range(5):
        files |= entry_file(f"rule-{number}", f"Rule {number}. " + "Mind this. " * 15)
    shop.repo.commit(files)

    receipt = await shop.review(shop.repo.open_pull(cart(line_5="a = 0")))

    shown = shop.asked("review")[0].prompt.count("name: rule-")
    assert 0 < shown < 5
    assert [f"did not fit the prompt: {5 - shown} (" in warning for warning in receipt.warnings] == [True]
