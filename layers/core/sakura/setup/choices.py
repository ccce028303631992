"""The choices that a deployment needs before its first review: its models, and how memory is committed."""

import asyncio
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from sakura.errors import InputError, ModelFailed
from sakura.model.accounts import BEDROCK, Endpoints
from sakura.model.catalogue import named
from sakura.model.probe import ProbedRole, probe
from sakura.settings import Account, ProviderName, Settings
from sakura.settings.keys import UnknownKey, find_key, flatten
from sakura.settings.layers import MODEL_VARIABLES, Layers
from sakura.setup.accounts import (
    ACCOUNT_NAMES,
    AccountWishes,
    ask_account,
    endpoint,
    likely_provider,
    stored_or_exported,
)
from sakura.setup.dialogue import Dialogue
from sakura.storage.audit import SETUP, AuditLog, account_differences, setting_differences
from sakura.storage.deployment import Deployment

NONE = "none"
COMMIT_MODE = "sakura_memory.commit_mode"
DIRECT_WARNING = (
    "direct commits can set off deployments. They say [skip ci], which GitHub Actions obeys, "
    "but whatever else watches the default branch may not."
)
_ROLES: dict[str, ProbedRole] = {"model": "main", "summary_model": "summary", "embedding_model": "embedding"}
_SUGGESTED = {"openai": "gpt-6.2-sol", "anthropic": "claude-sonnet-5-5", "bedrock": "bedrock/anthropic.claude-opus-5-5"}

type Values = dict[str, object]


@dataclass(frozen=True)
class ModelWishes:
    """The models asked for. Flags replace what is stored; the environment only fills what is missing."""

    settings: Mapping[str, object] = field(default_factory=dict)
    base_url: str | None = None
    replace_key: bool = False
    test: bool = True
    provider: ProviderName | None = None


async def choose_models(deployment: Deployment, wishes: ModelWishes, dialogue: Dialogue) -> None:
    """Choose, try and store the models. Trying comes first, so a wrong choice never replaces one that works."""
    stored, accounts = dotted((await deployment.settings()).values), await deployment.accounts()
    values = stored | ({} if stored.get("model") else _models_in_environment()) | dict(wishes.settings)
    asked_for = wishes.provider or wishes.base_url or wishes.replace_key or wishes.settings.keys() & _ROLES
    if stored.get("model") and not asked_for and not _wants_change(stored, accounts, dialogue):
        await _save(deployment, wishes.settings)
        return
    chosen, provider = accounts, likely_provider(accounts, str(values.get("model") or ""))
    while True:
        account = ask_account(
            chosen, provider, AccountWishes(wishes.provider, wishes.base_url, wishes.replace_key), dialogue
        )
        provider = account.provider
        values |= _ask_models(values, wishes, account, dialogue)
        chosen = chosen | {ACCOUNT_NAMES[provider]: account}
        values |= _bindings(values, chosen, provider)
        chosen = _with_default_if_used(chosen, values)
        if not wishes.test or await _work(Endpoints(chosen), _in_effect(values), dialogue):
            break
        if not dialogue.attended:
            raise ModelFailed("the models were not stored, since one failed its test; --no-test stores them anyway")
        if dialogue.confirm("Store them anyway?"):
            break
        wishes = ModelWishes()  # so that everything is asked again
    for name, account in chosen.items():
        if changes := account_differences(accounts.get(name, Account()), account):
            await AuditLog(deployment.store(), SETUP).add("account.save", name, changes)
    await deployment.save_accounts(chosen)
    await _save(deployment, {key: value for key, value in values.items() if value != stored.get(key)})
    if not values.get("model"):
        dialogue.warn("with no model, reviews run only the checks in memory; run `sakura setup --model NAME`")
    elif not values.get("embedding_model"):
        dialogue.warn("with no embedding model, documents are searched by keywords alone")


async def choose_commit_mode(deployment: Deployment, dialogue: Dialogue) -> None:
    values = dotted((await deployment.settings()).values)
    mode = _in_effect(values).sakura_memory.commit_mode
    if dialogue.attended and COMMIT_MODE not in values:
        dialogue.tell(
            "Sakura keeps what it learns in each repository's .sakura/ folder.\n"
            "  direct        commits to the default branch, about once a review\n"
            "  pull_request  keeps one pull request open, for you to merge"
        )
        dialogue.warn(DIRECT_WARNING)
        chosen = dialogue.ask("Commit mode", mode, lambda text: str(find_key(COMMIT_MODE).read(text)))
        await _save(deployment, {COMMIT_MODE: chosen})
        dialogue.done(f"The commit mode is {chosen}.")
        return
    dialogue.done(f"The commit mode is {mode}. --commit-mode changes it.")
    if mode == "direct":
        dialogue.warn(DIRECT_WARNING)


def dotted(values: Mapping[str, object]) -> Values:
    """Each key in its usual spelling, so that a new value takes the place of the old."""
    spelt: Values = {}
    for name, value in flatten(values).items():
        with suppress(UnknownKey):
            name = find_key(name).name
        spelt[name] = value
    return spelt


def read_model(text: str) -> str:
    name = text.strip()
    if name.startswith("sk-") or len(name.split()) > 1:
        raise InputError("that is not the name of a model")
    return name


def _wants_change(stored: Values, accounts: Mapping[str, Account], dialogue: Dialogue) -> bool:
    models = ", ".join(dict.fromkeys(str(stored[key]) for key in _ROLES if stored.get(key)))
    with suppress(ModelFailed):  # it names an account that is gone
        account = Endpoints(accounts).route(_in_effect(stored), str(stored["model"])).account
        models += f" at {urlsplit(endpoint(account)).netloc or 'Amazon Bedrock'}"
    dialogue.done(f"Using {models}.")
    return dialogue.confirm("Change the models or the key?")


def _ask_models(values: Values, wishes: ModelWishes, account: Account, dialogue: Dialogue) -> Values:
    def ask(key: str, question: str, usual: str = NONE) -> str | None:
        name = str(values.get(key) or (usual if dialogue.attended and key not in values else NONE))
        if key not in wishes.settings:
            name = dialogue.ask(question, name, read_model)
        if account.provider == "bedrock" and re.fullmatch(r"[a-z]+\.[^/]+", name):
            return BEDROCK + name
        return None if name.lower() == NONE else name

    at_openai = account.provider == "openai" and account.base_url is None
    return {
        "model": ask("model", "Model for reviews", NONE if account.base_url else _SUGGESTED[account.provider]),
        "summary_model": ask("summary_model", "A cheaper one for summaries and memory"),
        "embedding_model": ask(
            "embedding_model", "Embedding model, to search by meaning", "text-embedding-3-small" if at_openai else NONE
        ),
    }


def _bindings(values: Values, accounts: Mapping[str, Account], provider: ProviderName) -> Values:
    """The settings that send models to the chosen account, where their names alone would not."""
    main, summary, name = values.get("model"), values.get("summary_model"), ACCOUNT_NAMES[provider]
    claude = provider == "anthropic" and named(str(summary), "claude")
    models = [str(model) for model in (main, summary if claude else None) if model and provider != "openai"]
    astray = [model for model in models if Endpoints(accounts).route(Settings(), model).name != name]
    return {f"models.{model}.account": name for model in astray}


def _with_default_if_used(accounts: dict[str, Account], values: Values) -> dict[str, Account]:
    """Beside Claude, an embedding model needs the default account, which the environment may hold."""
    models = [str(values[key]) for key in _ROLES if values.get(key)]
    used = any(Endpoints(accounts).route(Settings(), model).name == "default" for model in models)
    return {"default": stored_or_exported(accounts, "openai")} | accounts if used else accounts


async def _work(endpoints: Endpoints, settings: Settings, dialogue: Dialogue) -> bool:
    roles = [role for key, role in _ROLES.items() if getattr(settings, key)]
    probes = await asyncio.gather(*(probe(endpoints, settings, role) for role in roles))
    for tried in probes:
        (dialogue.done if tried.ok else dialogue.warn)(f"{tried.model}: {tried.message}")
    return all(tried.ok for tried in probes)


async def _save(deployment: Deployment, changes: Mapping[str, object]) -> None:
    """Save changes on top of the settings as they are by now: the console may have been used while we asked."""
    stored = await deployment.settings()
    values = {key: value for key, value in (dotted(stored.values) | dict(changes)).items() if value is not None}
    if differences := setting_differences(dotted(stored.values), values):
        async with AuditLog(deployment.store(), SETUP).recording("settings.change", changes=differences):
            await deployment.save_settings(values, over=stored.revision)


def _in_effect(values: Values) -> Settings:
    return Layers(values).without_repository().settings


def _models_in_environment() -> Values:
    return {key: name for variable, key in MODEL_VARIABLES.items() if (name := os.environ.get(variable, "").strip())}
