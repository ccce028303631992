"""What onboarding makes of a model that answers in prose."""

import pytest

from sakura.errors import ModelFailed
from sakura.learning.onboard import onboard
from sakura.project.logged_run import new_job
from tests.scenarios.cycle import editing
from tests.scenarios.team import entries, save

PROSE = "The guide says that money is Decimal."
SAVE = editing(save("money", "Money is Decimal."))


async def onboarded(shop, answer):
    shop.repo.commit({"CONTRIBUTING.md": "Never use float for money.", "web/AGENTS.md": "No inline styles."})
    shop.answers(learn=answer)
    async with shop.project() as project:
        return await onboard(project, new_job(project, "onboard"), (await project.trusted()).settings)


async def test_it_is_asked_again(shop):
    await onboarded(shop, lambda asked: SAVE(asked) if "saved nothing" in asked.prompt else PROSE)

    assert list(await entries(shop)) == ["money"]


async def test_prose_twice_is_a_failure_that_keeps_what_earlier_guides_gave(shop):
    with pytest.raises(ModelFailed, match=r"saved nothing of web/AGENTS\.md"):
        await onboarded(shop, lambda asked: SAVE(asked) if "Never use float" in asked.prompt else PROSE)

    assert list(await entries(shop)) == ["money"]


async def test_a_guide_may_hold_nothing(shop):
    assert ((await onboarded(shop, "NOTHING NEW")).changes, len(shop.model.calls)) == ((), 2)
