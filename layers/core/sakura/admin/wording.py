"""Puts the messages of steps and adapters into the page's language, and into words that fit the console.

They are written for a terminal as well. `wording.toml` has the phrases that the console says in another way.
"""

import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path

from sakura.text.phrases import rewording
from sakura.text.translation import Speaker


def reworded(message: str, say: Speaker) -> str:
    """Return the message as the console says it."""
    return _rewording(say.language)(message)


@cache
def phrases() -> dict[str, dict[str, str]]:
    """For each phrase as it is written in the code, how the console says it, by language."""
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@cache
def _rewording(language: str) -> Callable[[str], str]:
    return rewording(language, {phrase: said[language] for phrase, said in phrases().items() if language in said})
