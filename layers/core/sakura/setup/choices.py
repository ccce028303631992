"""The choices that a deployment needs before its first review: its models, and how memory is committed."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pydantic import HttpUrl, SecretStr, ValidationError

from sakura.errors import InputError, ModelFailed
from sakura.model.client import Endpoints
from sakura.model.probe import ProbedRole, probe
from sakura.settings import Account, Settings
from sakura.settings.keys import UnknownKey, find_key, flatten
from sakura.settings.layers import MODEL_VARIABLES, Layers
from sakura.setup.dialogue import Dialogue
from sakura.storage.audit import SETUP, AuditLog, account_differences, setting_differences
from sakura.storage.deployment import Deployment

OPENAI = "https://api.openai.com/v1"
NONE = "none"
COMMIT_MODE = "sakura_memory.commit_mode"
DIRECT_WARNING = (
    "direct commits can set off deployments. They say [skip ci], which GitHub Actions obeys, "
    "but whatever else watches the default branch may not."
)
_ROLES: dict[str, ProbedRole] = {"model": "main", "summary_model": "summary", "embedding_model": "embedding"}

type Values = dict[str, object]


@dataclass(frozen=True)
class ModelWishes:
    """The models asked for. Flags replace what is stored; the environment only fills what is missing."""

    settings: Mapping[str, object] = field(default_factory=dict)
    base_url: str | None = None
    replace_key: bool = False
    test: bool = True


async def choose_models(deployment: Deployment, wishes: ModelWishes, dialogue: Dialogue) -> None:
    """Choose, try and store the models. Trying comes first, so a wrong choice never replaces one that works."""
    stored, accounts = dotted((await deployment.settings()).values), await deployment.accounts()
    present = accounts.get("default", Account())
    values = stored | ({} if stored.get("model") else _models_in_environment()) | dict(wishes.settings)
    account = present if present != Account() else _account_in_environment()
    asked_for = wishes.base_url or wishes.replace_key or wishes.settings.keys() & _ROLES
    if stored.get("model") and not asked_for and not _wants_change(stored, present, dialogue):
        await _save(deployment, wishes.settings)
        return
    while True:
        account = _ask_account(account, wishes, dialogue)
        values |= _ask_models(values, wishes, account, dialogue)
        chosen = accounts | {"default": account}
        if not wishes.test or await _work(Endpoints(chosen), _in_effect(values), dialogue):
            break
        if not dialogue.attended:
            raise ModelFailed("the models were not stored, since one failed its test; --no-test stores them anyway")
        if dialogue.confirm("Store them anyway?"):
            break
        wishes = ModelWishes()  # so that everything is asked again
    if changes := account_differences(present, account):
        await AuditLog(deployment.store(), SETUP).add("account.save", "default", changes)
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


def read_base_url(text: str) -> str:
    try:
        url = HttpUrl(text.strip())
    except ValidationError:
        raise InputError(f"the model's endpoint is a URL such as {OPENAI}") from None
    if url.username or url.query:
        raise InputError("the model's endpoint is shown to people, so it may hold no key and no query")
    return text.strip().rstrip("/")


def read_model(text: str) -> str:
    name = text.strip()
    if name.startswith("sk-") or len(name.split()) > 1:
        raise InputError("that is not the name of a model")
    return name


def _wants_change(stored: Values, account: Account, dialogue: Dialogue) -> bool:
    models = ", ".join(dict.fromkeys(str(stored[key]) for key in _ROLES if stored.get(key)))
    dialogue.done(f"Using {models} at {urlsplit(_endpoint(account)).netloc}.")
    return dialogue.confirm("Change the models or the key?")


def _ask_account(account: Account, wishes: ModelWishes, dialogue: Dialogue) -> Account:
    url = wishes.base_url or dialogue.ask("OpenAI-compatible endpoint", _endpoint(account), read_base_url)
    # Unless the person hands it in for this one, a key goes only to the endpoint that it came with.
    kept = account.api_key if url == _endpoint(account) and not wishes.replace_key else None
    exported = _account_in_environment()
    meant = url == _endpoint(exported) or (wishes.replace_key and not exported.base_url)
    key = kept or (exported.api_key if meant else None)
    fallback = "none" if not key else "the one in OPENAI_API_KEY" if key == exported.api_key else "the present one"
    if typed := dialogue.ask_secret(f"API key (hidden; empty for {fallback})"):
        key = SecretStr(typed)
    if not key and exported.api_key and not dialogue.attended:
        dialogue.tell(
            f"OPENAI_API_KEY is not sent to {url}, unless OPENAI_BASE_URL names it or you pass --replace-key."
        )
    if wishes.replace_key and not key and not dialogue.attended:
        raise InputError(f"--replace-key takes the new key from OPENAI_API_KEY, which holds none for {url}")
    return Account(base_url=None if url == OPENAI else url, api_key=key)


def _ask_models(values: Values, wishes: ModelWishes, account: Account, dialogue: Dialogue) -> Values:
    def ask(key: str, question: str, usual: str = NONE) -> str | None:
        name = str(values.get(key) or (usual if dialogue.attended and key not in values else NONE))
        if key not in wishes.settings:
            name = dialogue.ask(question, name, read_model)
        return None if name.lower() == NONE else name

    at_openai = account.base_url is None
    return {
        "model": ask("model", "Model for reviews", "gpt-6.2-sol" if at_openai else NONE),
        "summary_model": ask("summary_model", "A cheaper one for summaries and memory"),
        "embedding_model": ask(
            "embedding_model", "Embedding model, to search by meaning", "text-embedding-3-small" if at_openai else NONE
        ),
    }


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


def _endpoint(account: Account) -> str:
    return (account.base_url or OPENAI).rstrip("/")


def _account_in_environment() -> Account:
    return Endpoints.from_environment().accounts["default"]


def _models_in_environment() -> Values:
    return {key: name for variable, key in MODEL_VARIABLES.items() if (name := os.environ.get(variable, "").strip())}
