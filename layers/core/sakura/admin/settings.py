"""The deployment's settings, described from their model so that a new one needs no change here."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Literal

from pydantic import Field, JsonValue
from pydantic_core import to_jsonable_python

from sakura.admin.request import CurrentRequest, Form, new_router
from sakura.errors import InputError
from sakura.model.catalogue import profile
from sakura.records import Record
from sakura.settings.keys import Key, all_keys, build_settings, find_key, flatten, model_keys
from sakura.settings.layers import repository_may_set
from sakura.storage.audit import setting_differences
from sakura.storage.deployment import StoredSettings
from sakura.text.globs import usable
from sakura.text.lines import shorten
from sakura.text.translation import Speaker

MAX_BYTES = 50_000

Section = Literal["roles", "limits", "description", "quotas", "memory", "reviews"]
_SECTIONS: dict[Section, str] = {
    "roles": r"(\w+_)?model",
    "quotas": r"allowed_accounts|daily_.*|outsider_.*",
    "memory": r"sakura_memory\..*",
    "description": r"(enable_)?pr_.*",
    "limits": r".*(_tokens|_seconds|_batches|_requests|compression).*|reasoning_effort|temperature|extra_body",
    "reviews": r".*",
}

router = new_router()


class Described(Record):
    key: str
    section: Section
    kind: Literal["bool", "int", "float", "str", "tuple", "dict"]
    choices: tuple[str, ...]
    help: str
    default: JsonValue
    per_repository: bool
    """A repository's `.sakura/config.yml` may override it."""


class Configuration(Record):
    revision: int
    values: dict[str, JsonValue]
    """By dotted key: what has been set. The rest has its default."""
    settings: list[Described]
    model_settings: list[Described]
    """What may be set under `models.NAME.`."""
    models: dict[str, dict[str, JsonValue]]
    """Each model that is in use or has settings, with what holds where it has none of its own."""


class SettingsForm(Form):
    revision: int = Field(description="Of the settings that were edited.")
    changes: dict[str, JsonValue] = Field(max_length=500, description="By dotted key. null restores the default.")


class WrongSettings(InputError):
    def __init__(self, fields: dict[str, str]) -> None:
        super().__init__(shorten("; ".join(fields.values()), 2000))
        self.fields = fields
        """What is wrong, by the key as it was sent."""


@router.get("/settings", summary="Every setting, with its help and its value")
async def show_settings(request: CurrentRequest) -> Configuration:
    return _configuration(await request.deployment.settings())


@router.put("/settings", summary="Change settings, all or none. They apply from the next run")
async def save_settings(request: CurrentRequest, form: SettingsForm) -> Configuration:
    stored = await request.deployment.settings()
    accounts = {"default", *await request.deployment.accounts()}
    before, after = chosen_values(stored), changed_values(stored, form.changes, accounts, request.say)
    if changes := setting_differences(before, after):
        async with request.audit.recording("settings.change", changes=changes):
            stored = await request.deployment.save_settings(after, over=form.revision)
    return _configuration(stored)


def chosen_values(stored: StoredSettings) -> dict[str, JsonValue]:
    """The stored settings, in their usual spelling. What no run could read either is left out."""
    values = {}
    for name, value in flatten(stored.values).items():
        with suppress(InputError):
            key = find_key(name)
            values[key.name] = to_jsonable_python(key.read(value))
    return {key: value for key, value in values.items() if value is not None}


def changed_values(
    stored: StoredSettings, changes: Mapping[str, JsonValue], accounts: Collection[str], say: Speaker
) -> dict[str, JsonValue]:
    """The stored settings with the changes applied. Raises WrongSettings, which names every wrong one."""
    values, wrong = chosen_values(stored), dict[str, str]()
    for name, typed in flatten(changes).items():
        try:
            key = find_key(name, say)
            value = None if typed in (None, "") else to_jsonable_python(key.read(typed, say))
            if value is None or value == _default(key.name):
                values.pop(key.name, None)
            elif value != values.get(key.name):
                _check(key.name, value, accounts, say)
                values[key.name] = value
        except InputError as error:
            wrong[name] = str(error)
    if wrong:
        raise WrongSettings(wrong)
    if len(str(values).encode()) > MAX_BYTES:
        raise InputError(say("The settings may hold {limit:,} bytes in all.", limit=MAX_BYTES))
    return values


def _check(key: str, value: JsonValue, accounts: Collection[str], say: Speaker) -> None:
    """Refuse a value of the right kind that could never match anything."""
    for item in map(str, value if isinstance(value, list) else [value]):
        shown = shorten(item, 80)
        if key.endswith(".account") and item not in accounts:
            raise InputError(say("There is no account named {name}.", name=shown))
        if key == "ignore_paths" and not usable(item):
            raise InputError(say("ignore_paths: {pattern} is not a pattern that can be used", pattern=shown))
        if key == "allowed_accounts" and not re.fullmatch(r"@?[\w-]+", item, re.ASCII):
            raise InputError(say("allowed_accounts: {name} is not the login of a user or an organisation", name=shown))


def _configuration(stored: StoredSettings) -> Configuration:
    values = chosen_values(stored)
    settings = build_settings(values)
    names = filter(None, [settings.model, settings.summary_model, settings.embedding_model, *settings.models])
    return Configuration(
        revision=stored.revision,
        values=values,
        settings=[_described(key) for key in all_keys()],
        model_settings=[_described(key) for key in model_keys("NAME")],
        models={name: profile(settings.model_copy(update={"models": {}}), name).model_dump() for name in names},
    )


def _described(key: Key) -> Described:
    return Described.model_validate(
        {
            "key": key.name.removeprefix("models.NAME."),
            "section": next(section for section, pattern in _SECTIONS.items() if re.fullmatch(pattern, key.name)),
            "kind": key.kind.__name__,
            "choices": key.choices,
            "help": key.field.description,
            "default": _default(key.name),
            "per_repository": repository_may_set(key.name),
        }
    )


def _default(key: str) -> JsonValue:
    default: JsonValue = to_jsonable_python(find_key(key).field.default)
    return default
