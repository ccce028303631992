"""The fields of an entry, read as people type them. What is ambiguous is refused, with what is allowed."""

import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator

from sakura.text.globs import expand_braces, usable
from sakura.text.paths import with_slashes

CategoryName = Literal["conventions", "patterns", "issues", "decisions"]
TypeName = Literal["user", "feedback", "project", "reference"]
CATEGORIES: tuple[CategoryName, ...] = get_args(CategoryName)
TYPES: tuple[TypeName, ...] = get_args(TypeName)

_SWITCHES = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def one_of(allowed: tuple[str, ...]) -> Callable[[object], str]:
    def choose(value: object) -> str:
        word = unicodedata.normalize("NFKC", str(value)).strip().casefold()
        if word not in allowed:
            raise ValueError(f"must be one of {', '.join(allowed)}, not {value!r}")
        return word

    return choose


def readable(text: str) -> str:
    """Refuse text with lone surrogates (bytes that were not UTF-8) or NULs (UTF-16 with no BOM)."""
    if re.search(r"[\x00\ud800-\udfff]", text):
        raise ValueError("holds bytes that are not text; give it as UTF-8")
    return text


def _line(value: object) -> str:
    if isinstance(value, dict | list | tuple):
        raise ValueError(f"must be text, not {value!r}; put it in quotes")
    return readable(" ".join(str(value).split()))


def _list(value: object, separator: str) -> tuple[str, ...]:
    items = value if isinstance(value, list | tuple | set) else re.split(separator, _line(value))
    return tuple(dict.fromkeys(text for item in items if item is not None and (text := _line(item))))


def _path(value: object) -> str:
    return with_slashes(_line(value))


def _paths(value: object) -> tuple[str, ...]:
    # A backslash before a bracket is an escape, as in app/\[id\].ts; anywhere else it is Windows's slash.
    written = _list(value, r"[,，;](?![^{]*\})")
    patterns = tuple(re.sub(r"\\(?![\[\]])", "/", pattern).removeprefix("./") for pattern in written)
    for pattern in patterns:
        if not usable(pattern):
            raise ValueError(f"{pattern!r} is not a pattern that .gitignore takes; write them as [billing/**, '*.sql']")
    return tuple(each for pattern in patterns for each in expand_braces(pattern))


def _confidence(value: object) -> float:
    text = unicodedata.normalize("NFKC", str(value)).strip().replace(",", ".")
    try:
        number = float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)
    except ValueError:
        number = -1
    if not 0 <= number <= 1:
        raise ValueError(f"must be a number from 0 to 1, not {value!r}")
    return number


def _switch(value: object) -> bool:
    return _SWITCHES[one_of(tuple(_SWITCHES))(value)]


def _moment(value: object) -> datetime:
    text = value.isoformat() if isinstance(value, date) else str(value).strip().upper()
    if day := re.match(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?", text):
        text = f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}{text[day.end() :]}"
    try:
        moment = datetime.fromisoformat(re.sub(r" ?UTC$", "Z", text))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"must be a date with the year first, as in 2026-04-20, not {value!r}") from None


def lower_keys(fields: dict[object, object]) -> dict[str, object]:
    """The fields with keys in lower case, and without those left empty, which take their defaults."""
    return {str(key).strip().casefold(): value for key, value in fields.items() if value not in (None, "")}


OneLine = Annotated[str, BeforeValidator(_line)]
FilePath = Annotated[str, BeforeValidator(_path)]
Category = Annotated[CategoryName, BeforeValidator(one_of(CATEGORIES))]
Type = Annotated[TypeName, BeforeValidator(one_of(TYPES))]
Confidence = Annotated[float, BeforeValidator(_confidence)]
Switch = Annotated[bool, BeforeValidator(_switch)]
Moment = Annotated[datetime, BeforeValidator(_moment)]
Tags = Annotated[tuple[str, ...], BeforeValidator(lambda value: _list(value, "[,，、;；]"))]
Paths = Annotated[tuple[str, ...], BeforeValidator(_paths)]
Sources = Annotated[tuple[str, ...], BeforeValidator(lambda value: _list(value, r"[,;]\s+"))]
