"""What learning costs in requests to GitHub."""

from tests.scenarios.shop import cart
from tests.scenarios.team import closed


async def test_a_merge_with_nothing_to_learn_takes_a_few_requests(shop):
    shop.repo.commit({".sakura/SAKURA.md": "# Shop\n", ".sakura/config.yml": "min_severity: major\n"})
    await shop.deliver(pull := shop.repo.open_pull(cart(line_5="a = 0")))
    pull.merge()
    before = len(shop.github.requests)

    run = await closed(shop, pull)

    assert run.status == "skipped"
    assert len(shop.github.requests) - before <= 6
