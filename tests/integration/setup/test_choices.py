import pytest
from pydantic import SecretStr

from sakura.errors import InputError, ModelFailed
from sakura.settings import Account
from sakura.setup.accounts import read_base_url
from sakura.setup.choices import COMMIT_MODE, ModelWishes, choose_commit_mode, choose_models
from sakura.storage.audit import AuditLog
from tests.fakes.model import FakeModel, call
from tests.fakes.providers import Anthropic, BedrockClaude
from tests.scenarios.deployment import held_deployment
from tests.scenarios.setup import Person

KEY = "sk-right"


@pytest.fixture
def model():
    with FakeModel(
        lambda asked: call("report_ready", ready=True) if asked.model != "chatty" else "Hi", key=KEY
    ) as fake:
        yield fake


@pytest.fixture
def deployment():
    return held_deployment()


@pytest.fixture
async def working(deployment, model):
    await deployment.save_accounts({"default": Account(base_url=model.url, api_key=SecretStr(KEY))})
    await deployment.save_settings({"model": "large", "Sakura_Memory": {"commit-mode": "direct"}}, over=0)
    return deployment


async def stored(deployment):
    account = (await deployment.accounts())["default"]
    return (await deployment.settings()).values, account.api_key and account.api_key.get_secret_value()


async def test_a_wrong_key_is_found_out_and_asked_for_again(deployment, model):
    person = Person(model.url, "sk-wrong", "large", "", "vectors", "no", "", KEY, "", "", "")
    await choose_models(deployment, ModelWishes(), person)
    assert await stored(deployment) == ({"model": "large", "embedding_model": "vectors"}, KEY)
    assert "refused the API key" in person.heard and "sk-" not in person.heard


async def test_what_is_chosen_is_in_the_audit_log_but_the_key_is_not(deployment, model):
    await choose_models(deployment, ModelWishes(), Person(model.url, KEY, "large", "", ""))
    records = await AuditLog(deployment.store(), "reader").latest(9)
    changes = [(record.who, change.name, change.after) for record in records for change in record.changes]
    assert changes == [
        ("sakura setup", "model", "large"),
        ("sakura setup", "base_url", model.url),
        ("sakura setup", "api_key", "(a new key)"),
    ]


async def test_a_key_pasted_at_another_question_is_not_stored(deployment, model):
    person = Person(KEY, model.url, KEY, KEY, "large", "", "")
    await choose_models(deployment, ModelWishes(), person)
    assert await stored(deployment) == ({"model": "large"}, KEY)
    assert "keywords alone" in person.heard


async def test_unattended_the_environment_fills_a_new_deployment(deployment, model, monkeypatch):
    for name, value in {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": KEY, "SAKURA_MODEL": "large"}.items():
        monkeypatch.setenv(name, value)
    await choose_models(deployment, ModelWishes(), Person(attended=False))
    assert await stored(deployment) == ({"model": "large"}, KEY)


async def test_what_happens_to_be_in_the_shell_replaces_nothing(working, model, monkeypatch):
    for name, value in {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "sk-mine", "SAKURA_MODEL": "mine"}.items():
        monkeypatch.setenv(name, value)
    before = await working.settings()
    await choose_models(working, ModelWishes(), Person(attended=False))
    assert await working.settings() == before and not model.requests

    await choose_models(working, ModelWishes({"embedding_model": "vectors"}), Person(attended=False))
    assert await stored(working) == ({"model": "large", COMMIT_MODE: "direct", "embedding_model": "vectors"}, KEY)


async def test_the_key_is_replaced_on_request(working, model, monkeypatch):
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        await choose_models(working, ModelWishes(replace_key=True), Person(attended=False))
    model.key = "sk-new"
    monkeypatch.setenv("OPENAI_API_KEY", "sk-new")
    await choose_models(working, ModelWishes(replace_key=True), Person(attended=False))
    assert (await stored(working))[1] == "sk-new"


async def test_a_model_that_calls_no_tool_replaces_a_working_one_only_untested(working):
    with pytest.raises(ModelFailed, match="--no-test"):
        await choose_models(working, ModelWishes({"model": "chatty"}), Person(attended=False))
    assert (await stored(working))[0]["model"] == "large"
    await choose_models(working, ModelWishes({"model": "chatty"}, test=False), Person(attended=False))
    assert (await stored(working))[0]["model"] == "chatty"


async def test_a_stored_key_is_never_sent_to_another_endpoint(working):
    with FakeModel(lambda _: call("report_ready", ready=True)) as other:
        await choose_models(working, ModelWishes(base_url=other.url), Person(attended=False))
    assert KEY not in other.requests[0].headers["Authorization"]
    assert (await stored(working))[1] is None


async def test_a_new_value_takes_the_place_of_the_old_however_that_was_spelt(working):
    await choose_models(working, ModelWishes({COMMIT_MODE: "pull_request"}), Person(attended=False))
    assert (await stored(working))[0] == {"model": "large", COMMIT_MODE: "pull_request"}


async def test_the_commit_mode_is_asked_for_once_with_a_warning(deployment):
    person = Person("sometimes", "pull_request")
    await choose_commit_mode(deployment, person)
    await choose_commit_mode(deployment, person)
    assert (await deployment.settings()).values == {COMMIT_MODE: "pull_request"}
    assert person.heard.count("can set off deployments") == 1


@pytest.mark.parametrize(("provider", "name"), [(Anthropic, "anthropic"), (BedrockClaude, "bedrock")])
async def test_the_provider_follows_from_the_environment(deployment, provider, name, monkeypatch):
    with provider(lambda _: call("report_ready", ready=True)) as fake:
        for variable, value in fake.environment.items():
            monkeypatch.setenv(variable, value)
        await choose_models(deployment, ModelWishes(), Person(attended=False))
    [(stored_as, account)] = (await deployment.accounts()).items()
    assert (stored_as, account.provider, bool(account.api_key)) == (name, name, name == "anthropic")
    assert (await deployment.settings()).values == {"model": fake.model} and len(fake.calls) == 1


async def test_bedrock_is_chosen_by_name_and_asks_for_no_key(deployment):
    await choose_models(deployment, ModelWishes(test=False), Person("Bedrock", "openai.gpt-6-sol", "", ""))
    assert (await deployment.settings()).values == {"model": "bedrock/openai.gpt-6-sol"}


async def test_moving_from_a_gateway_to_anthropic_binds_the_model_and_keeps_the_gateway(working):
    wishes = ModelWishes({"model": "claude-sonnet-5-5"}, provider="anthropic", test=False)
    await choose_models(working, wishes, Person("sk-ant-new", "", ""))
    values, gateway_key = await stored(working)
    assert (values["models.claude-sonnet-5-5.account"], gateway_key) == ("anthropic", KEY)
    assert (await working.accounts())["anthropic"].api_key.get_secret_value() == "sk-ant-new"


async def test_headers_are_stored_only_for_the_endpoint_that_they_came_with(deployment, model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: hunter2")
    await choose_models(deployment, ModelWishes({"model": "large"}, test=False), Person(attended=False))
    assert (await deployment.accounts())["default"].headers["X-Gateway-Key"].get_secret_value() == "hunter2"
    azure = "https://acme.invalid/openai/deployments/large?api-version=2025-04-01-preview"
    await choose_models(deployment, ModelWishes(base_url=read_base_url(azure), test=False), Person(attended=False))
    assert (await deployment.accounts())["default"] == Account(base_url=azure)
