"""Fixed strings in the reader's language. English is written in the code; locales/ holds the rest."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_SPELLINGS = {"zh": "zh-CN", "zh-cn": "zh-CN", "zh-hans": "zh-CN", "chinese": "zh-CN", "中文": "zh-CN"}


def translated_as(language: str) -> str | None:
    """The name under which `locales/` has the language, if it does."""
    return _SPELLINGS.get(language.lower().replace("_", "-"))


@cache
def catalogue(language: str) -> dict[str, str]:
    """The translations from English to `language`. Empty if there are none, so fixed strings stay English."""
    if (name := translated_as(language)) is None:
        return {}
    parts = (files("sakura") / "locales" / name).iterdir()
    return {key: text for part in parts for key, text in tomllib.loads(part.read_text("utf-8")).items()}


@dataclass(frozen=True)
class Speaker:
    """Translates fixed strings. Bind it to the name `say`: a test looks for the translation of each `say("…")`."""

    language: str = "en"

    def __call__(self, english: str, /, **values: object) -> str:
        return catalogue(self.language).get(english, english).format(**values)
