"""Puts the messages of steps and adapters into the page's language, and into words that fit the console.

They are stored as text, and are written for a terminal as well. So they are known by their wording: `wording.toml` has
the phrases, and a sentence of the translation catalogue is known too. Whatever is not known is shown as it is.
"""

import re
import tomllib
from functools import cache
from pathlib import Path
from string import Formatter

from sakura.text.translation import Speaker, catalogue

_FIELD = re.compile(r"\{(\w+)[^}]*\}")
_SENTENCE_CHARS = 16
"""A sentence of the catalogue with less fixed text might match by chance."""


def reworded(message: str, say: Speaker) -> str:
    """Return the message as the console says it."""
    for fixed, pattern, wording in _rules(say.language):
        if fixed in message:
            message = pattern.sub(wording, message)
    return message


@cache
def phrases() -> dict[str, dict[str, str]]:
    """For each phrase as it is written in the code, how the console says it, by language."""
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@cache
def _rules(language: str) -> list[tuple[str, re.Pattern[str], str]]:
    """Return each phrase's longest fixed part, its pattern and its replacement. The longest phrases come first."""
    known = {
        english: text
        for english, text in catalogue(language).items()
        if len(_FIELD.sub("", english)) >= _SENTENCE_CHARS and "{{" not in english + text
    }
    known |= {phrase: said[language] for phrase, said in phrases().items() if language in said}
    return [_rule(phrase, known[phrase]) for phrase in sorted(known, key=lambda it: -len(_FIELD.sub("", it)))]


def _rule(phrase: str, wording: str) -> tuple[str, re.Pattern[str], str]:
    parts = [(fixed, name) for fixed, name, _, _ in Formatter().parse(phrase)]
    pattern = ""
    for place, (fixed, name) in enumerate(parts):
        # A field at the start is one word, and one at the end is the rest of the line.
        field = r"\S+" if not (place or fixed) else r".+" if place == len(parts) - 1 else r".+?"
        pattern += re.escape(fixed)
        if name:
            pattern += f"(?P={name})" if f"<{name}>" in pattern else f"(?P<{name}>{field})"
    replacement = _FIELD.sub(r"\\g<\1>", wording.replace("\\", "\\\\"))
    return max((fixed for fixed, _ in parts), key=len), re.compile(pattern), replacement
