from dataclasses import replace

import pytest

from sakura.errors import Conflict
from sakura.settings import Account
from sakura.storage.deployment import NotSetUp
from tests.scenarios.deployment import held_deployment


async def test_settings_saved_over_an_old_revision_do_not_undo_a_newer_change():
    deployment = held_deployment()
    await deployment.save_settings({"review_drafts": True}, over=0)
    with pytest.raises(Conflict):
        await deployment.save_settings({}, over=0)
    stored = await deployment.settings()
    assert (stored.values, stored.revision) == ({"review_drafts": True}, 1)


async def test_keys_come_back_from_the_secrets_and_are_kept_nowhere_else():
    deployment = held_deployment()
    await deployment.save_app(7, "PEM")
    await deployment.save_accounts({"default": Account(api_key="sk-1"), "local": Account(base_url="http://llm/v1")})
    app, accounts = await deployment.app(), await deployment.accounts()
    assert (app.app_id, app.private_key.get_secret_value()) == ("7", "PEM")
    assert (accounts["default"].api_key.get_secret_value(), accounts["local"].api_key) == ("sk-1", None)
    assert not deployment.state.items
    assert await replace(deployment, models_secret=None).accounts() == {}


async def test_a_deployment_with_no_app_says_how_to_make_one():
    with pytest.raises(NotSetUp, match="sakura setup"):
        await held_deployment().app()


async def test_a_broken_secret_is_not_quoted_in_the_error():
    deployment = held_deployment()
    deployment.models_secret.text = '{"accounts": {"default": "sk-secret"}}'
    with pytest.raises(ValueError, match=r"accounts\.default") as raised:
        await deployment.accounts()
    assert "sk-secret" not in str(raised.value)
