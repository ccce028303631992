"""Holds a request's body against the official SDK's own type for it. Unlike pydantic, it refuses unknown keys."""

import collections.abc
import types
import typing
from functools import cache

from typing_extensions import get_type_hints, is_typeddict


def request_type(api):
    if api == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParams

        return MessageCreateParams
    if api == "responses":
        from openai.types.responses.response_create_params import ResponseCreateParams

        return ResponseCreateParams
    from openai.types.chat.completion_create_params import CompletionCreateParams

    return CompletionCreateParams


def faults(value, kind, extensions=(), where="body"):
    """What is wrong with `value` as a `kind`. Keys in `extensions` are a provider's own, and pass anywhere."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if hasattr(kind, "__value__"):
        return faults(value, kind.__value__, extensions, where)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return faults(value, arguments[0], extensions, where)
    if origin in (typing.Union, types.UnionType):
        tried = []
        for option in arguments:
            if not (found := faults(value, option, extensions, where)):
                return []
            tried.append(found)
        return max(tried, key=lambda found: (-len(found), len(found[0])))
    if is_typeddict(kind) and isinstance(value, dict):
        return _of_fields(value, kind, extensions, where)
    if origin is not None and origin not in (typing.Literal, dict, collections.abc.Mapping) and isinstance(value, list):
        return [f for at, item in enumerate(value) for f in faults(item, arguments[0], extensions, f"{where}.{at}")]
    return [] if _is_plain(value, kind, origin, arguments) else [f"{where} is no {kind}"]


def _is_plain(value, kind, origin, arguments):
    if origin is typing.Literal:
        return value in arguments
    if origin is not None:
        return origin in (dict, collections.abc.Mapping) and isinstance(value, dict)
    return kind in (object, typing.Any) or type(value) is kind or (kind is float and type(value) is int)


def _of_fields(value, kind, extensions, where):
    fields = _fields(kind)
    found = [f"{where}.{key} is unknown" for key in value if key not in fields and key not in extensions]
    for key, field in fields.items():
        if key in value:
            found += faults(value[key], field, extensions, f"{where}.{key}")
        elif typing.get_origin(field) is typing.Required:
            found.append(f"{where}.{key} is missing")
    return found


@cache
def _fields(kind):
    return get_type_hints(kind, include_extras=True)
