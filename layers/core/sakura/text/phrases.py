"""Translates messages that were written where the reader's language is not known: errors, diagnoses, a run's reason.

They are known by their wording, as they are shown. `locales/phrases/` has the phrases, and a sentence of the catalogue
is known too. Whatever is not known stays as it is.
"""

import re
import tomllib
from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from string import Formatter

from sakura.text.translation import catalogue, translated_as

_FIELD = re.compile(r"\{(\w*)[^}]*\}")
_SPACED = ("：", "。", "，", "；")
"""Full-width marks, which bring their own space."""
_SENTENCE_CHARS = 16
"""A sentence of the catalogue with less fixed text might match by chance."""


@cache
def phrases(language: str) -> dict[str, str]:
    name = translated_as(language)
    return tomllib.loads((files("sakura") / "locales" / "phrases" / f"{name}.toml").read_text("utf-8")) if name else {}


def rewording(language: str, own: Mapping[str, str]) -> Callable[[str], str]:
    """Make a function that replaces each known phrase in a message, the longest first. `own` phrases win."""
    sentences = {
        english: text
        for english, text in catalogue(language).items()
        if _fixed_length(english) >= _SENTENCE_CHARS and "{{" not in english + text
    }
    known = sorted({**sentences, **phrases(language), **own}.items(), key=lambda pair: -_fixed_length(pair[0]))
    rules = [(max(_FIELD.split(phrase.removeprefix("^"))[::2], key=len), phrase, text) for phrase, text in known]

    def reworded(message: str) -> str:
        for fixed, phrase, text in rules:
            if fixed in message:
                message = _replaced(message, phrase, text)
        return message

    return reworded


def translated(message: str, language: str) -> str:
    return _rewording(language)(message)


@cache
def _rewording(language: str) -> Callable[[str], str]:
    return rewording(language, {})


def _fixed_length(phrase: str) -> int:
    return len(_FIELD.sub("", phrase))


def _replaced(message: str, phrase: str, text: str) -> str:
    whole_line = phrase.startswith("^")
    parts = [(fixed, name) for fixed, name, _, _ in Formatter().parse(phrase.removeprefix("^"))]
    pattern = ""
    for place, (fixed, name) in enumerate(parts):
        # A field at the start is one word, and one at the end is the rest of the line.
        field = r"(?<!\S)\S+" if not (place or fixed) else ".+" if place == len(parts) - 1 else ".*?"
        pattern += re.escape(fixed)
        if name:
            pattern += f"(?P={name})" if f"<{name}>" in pattern else f"(?P<{name}>{field})"
        elif name is not None:
            pattern += f"({field})"
    unformatted = _FIELD.sub(r"{\1}", text)  # a number is matched as it was printed
    space = " ?" if text.endswith(_SPACED) else ""
    return re.sub(
        f"(?m)^{pattern}$" if whole_line else pattern + space,
        lambda found: unformatted.format(*found.groups(), **found.groupdict()),
        message,
    )
