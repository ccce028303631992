"""Settings as dotted keys: how they may be spelt, and which values each one takes."""

import difflib
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from sakura.errors import InputError
from sakura.settings import ModelSettings, Settings
from sakura.text.lines import shorten
from sakura.text.translation import Speaker
from sakura.text.yaml import load_yaml

_ENGLISH = Speaker()
_OLD_PREFIX = re.compile(r"^(strategy\.)?context[_ -]?enhancement\.", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,' \xa0\u202f]\d{3})+")
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")


class UnknownKey(InputError):
    """No setting has this name. Unlike a wrong value, it only ever warns: it may belong to a newer release."""


@dataclass(frozen=True)
class Key:
    name: str
    """Dotted, in its usual spelling."""
    field: FieldInfo

    @property
    def kind(self) -> type:
        """The setting's type: bool, int, float, str, tuple or dict."""
        annotation = self.field.annotation
        types = (get_origin(annotation), annotation, *(get_origin(one) or one for one in get_args(annotation)))
        return next((kind for kind in (dict, tuple, bool, int, float) if kind in types), str)

    @property
    def choices(self) -> tuple[str, ...]:
        annotations = (self.field.annotation, *get_args(self.field.annotation))
        return tuple(choice for one in annotations if get_origin(one) is Literal for choice in get_args(one))

    def takes(self, say: Speaker = _ENGLISH) -> str:
        """What a right value is, in words."""
        if self.choices:
            return say("one of {choices}", choices=", ".join(self.choices))
        what = {
            bool: say("true or false"),
            int: say("a whole number"),
            float: say("a number"),
            str: say("text"),
            tuple: say("a list of text"),
            dict: say("a JSON object"),
        }[self.kind]
        bounds = [
            f"{sign} {getattr(bound, name):,}"
            for name, sign in (("gt", ">"), ("ge", "≥"), ("le", "≤"))
            for bound in self.field.metadata
            if hasattr(bound, name)
        ]
        return f"{what} ({', '.join(bounds)})" if bounds else what

    def read(self, value: object, say: Speaker = _ENGLISH) -> object:
        """The value that a person meant, or an InputError that says what the key takes."""
        annotation: Any = Annotated[self.field.annotation, *self.field.metadata, None]
        try:
            return TypeAdapter(annotation).validate_python(self._as_meant(value))
        except (ValidationError, ValueError):
            shown = shorten(repr(value), 60)
            message = say("{key} takes {kind}, not {value}", key=self.name, kind=self.takes(say), value=shown)
            raise InputError(message) from None

    def _as_meant(self, value: object) -> object:
        if isinstance(value, str):
            value = value.strip().strip("“”‘’") or None
        if self.kind is tuple:
            return _as_list(value)
        if self.kind is dict:
            return load_yaml(value) if isinstance(value, str) else value
        if value is None or self.kind is bool:
            return value
        if self.choices:
            return "none" if value is False else str(value).lower()
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise ValueError(value)
        return str(value) if self.kind is str else self._as_number(str(value))

    def _as_number(self, text: str) -> float:
        if _THOUSANDS.fullmatch(text) or (self.kind is int and _DOTTED_THOUSANDS.fullmatch(text)):
            if self.name.endswith("_price"):
                raise ValueError("a price of 1,250 may be 1.25")
            text = re.sub(r"\D", "", text)
        number = float(text.removesuffix("%").replace(",", "."))
        if not math.isfinite(number):
            raise ValueError(text)
        return number / 100 if text.endswith("%") else number


def _as_list(value: object) -> object:
    items = re.split(r"[,，;\n]", value) if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        return () if items is None else items
    texts = (str(item).strip() if isinstance(item, str | int | float) else item for item in items)
    return [text.strip("“”‘’") if isinstance(text, str) else text for text in texts if text]


def _fields(group: type[BaseModel], prefix: str = "") -> Iterator[Key]:
    for name, field in group.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from _fields(type(field.default), f"{prefix}{name}.")
        elif name != "models":
            yield Key(prefix + name, field)


@cache
def all_keys() -> tuple[Key, ...]:
    """Every key but those under `models.NAME`, in the order of their definition."""
    return tuple(_fields(Settings))


def model_keys(model: str) -> tuple[Key, ...]:
    return tuple(_fields(ModelSettings, f"models.{model}."))


def find_key(name: str, say: Speaker = _ENGLISH) -> Key:
    """Find a setting by name. Letter case, hyphens and the `context_enhancement` prefixes make no difference."""
    name = _OLD_PREFIX.sub("", name.strip())
    per_model = re.fullmatch(r"models\.(.+)\.[^.]+", name, re.IGNORECASE)
    keys = {_squeezed(key.name): key for key in (model_keys(per_model[1]) if per_model else all_keys())}
    wanted = _squeezed(name)
    if wanted in keys:
        return keys[wanted]
    # A key that lacks its group, or a group that lacks its key, is nearer than any likeness of letters.
    related = [known for known in keys if known.endswith(f".{wanted}") or known == f"{wanted}.enabled"]
    last_parts = {known.rpartition(".")[2]: known for known in keys}
    alike = difflib.get_close_matches(wanted[:200], [*keys, *last_parts], n=1, cutoff=0.75)
    if near := related or [known if known in keys else last_parts[known] for known in alike]:
        raise UnknownKey(
            say("unknown key {key}; the nearest is {nearest}", key=shorten(name, 80), nearest=keys[near[0]].name)
        )
    raise UnknownKey(say("unknown key {key}; `sakura config` lists the keys", key=shorten(name, 80)))


def _squeezed(name: str) -> str:
    return re.sub(r"[-_\s]", "", name.lower())


def flatten(values: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    """Nested keys as dotted ones, spelt as they were written. What `extra_body` holds is one value."""
    flat: dict[str, object] = {}
    for name, value in values.items():
        if isinstance(value, Mapping) and not _squeezed(str(name)).endswith("extrabody"):
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[f"{prefix}{name}"] = value
    return flat


def build_settings(values: Mapping[str, object]) -> Settings:
    """Build Settings from the names and values that `find_key` and `Key.read` gave."""
    nested: dict[str, Any] = {}
    for name, value in values.items():
        per_model = re.fullmatch(r"(models)\.(.+)\.([^.]+)", name)
        *groups, last = per_model.groups() if per_model else name.split(".")
        group = nested
        for part in groups:
            group = group.setdefault(part, {})
        group[last] = value
    return Settings.model_validate(nested)
