"""What a model may call, and how its arguments are read."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from sakura.model.messages import Call, read_json
from sakura.ports import Json


class ToolError(Exception):
    """A tool's failure. The message goes back to the model, so it says what to do instead."""


class Malformed(ToolError):
    """The call could not even be tried."""


class Arguments(BaseModel):
    """Reads what a model plainly meant: "12" for 12, "Major" for "major", null for a default, a list in a string."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @field_validator("*", mode="wrap")
    @classmethod
    def _read_leniently(cls, value: object, validate: Callable[[object], object], info: ValidationInfo) -> object:
        try:
            return validate(value)
        except ValidationError:
            field = cls.model_fields[info.field_name or ""]
            if value in (None, "", "null") and not field.is_required():
                return field.get_default(call_default_factory=True)
            if isinstance(inner := _unquoted(value), list):
                return validate(inner)
            for reading in _readings(inner):
                with suppress(ValidationError):
                    return validate(reading)
            raise


def _unquoted(value: object) -> object:
    with suppress(ValueError):
        if isinstance(value, str) and isinstance(inner := read_json(value), list | dict):
            return inner
    return value


def _readings(value: object) -> Iterator[object]:
    yield value.strip().lower() if isinstance(value, str) else value
    yield [value]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any], Awaitable[str]]
    shown: Callable[[str], None] | None = None
    """Told of each result as the model saw it, which may be cut short, once the model has answered to it."""


@dataclass(frozen=True)
class Finish[T: BaseModel]:
    """The call that ends a conversation. Its arguments are the result."""

    name: str
    description: str
    arguments: type[T]
    check: Callable[[T], Awaitable[None]] | None = None
    """May raise ToolError to have the model try again."""
    siblings: "tuple[Finish[Any], ...]" = ()
    """The closing calls of other conversations that are to share this one's cached prefix."""


def read_arguments[T: BaseModel](kind: type[T], call: Call) -> T:
    if (values := call.values) is None:
        raise Malformed(f"The arguments are not one complete JSON object. Call {call.name} again.")
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:10])
        raise Malformed(f"Wrong arguments ({problems}). Call {call.name} again, with all its arguments.") from None


def salvage[T: BaseModel](kind: type[T], call: Call) -> tuple[T, int] | None:
    """The arguments without the list items that are wrong, and how many those were. None if more is wrong."""
    values = call.values or {}
    try:
        return kind.model_validate(values), 0
    except ValidationError as error:
        wrong = {each["loc"][:2] for each in error.errors()}
    for name, value in values.items():
        if any(place[:1] == (name,) for place in wrong) and isinstance(items := _unquoted(value), list):
            values[name] = [item for index, item in enumerate(items) if (name, index) not in wrong]
    try:
        return kind.model_validate(values), len(wrong)
    except ValidationError:
        return None


def declare(tool: Tool | Finish[Any]) -> Json:
    kind: type = tool.arguments
    return {"name": tool.name, "description": tool.description, "parameters": _parameters(kind)}


@lru_cache(maxsize=128)
def _parameters(kind: type[BaseModel]) -> Json:
    """A tool's schema, in the subset that every server reads. It is kept short, since every request pays for it."""
    schema = kind.model_json_schema()

    def compact(node: Json) -> Json:
        if "$ref" in node:
            target = schema["$defs"][node["$ref"].rpartition("/")[2]]
            return compact(_without(target, "description") | _without(node, "$ref"))
        if len(options := [each for each in node.get("anyOf", ()) if each != {"type": "null"}]) == 1:
            return compact(options[0] | _without(node, "anyOf"))
        node = _without(node, "title", "$defs", *(["default"] if node.get("default") in (None, "", []) else []))
        if "properties" in node:
            node["properties"] = {name: compact(each) for name, each in node["properties"].items()}
        if "items" in node:
            node["items"] = compact(node["items"])
        if options:
            node["anyOf"] = [compact(each) for each in options]
        return node

    return compact(_without(schema, "description"))


def _without(node: Json, *keys: str) -> Json:
    return {key: value for key, value in node.items() if key not in keys}
