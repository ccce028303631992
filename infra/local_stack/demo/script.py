"""What is played: script.toml, as records."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from sakura.records import Record
from sakura.records.review import Severity

OWNER = "scripted--demo"
"""GitHub gives out no name with two hyphens in a row, so no link in the console leads to a real repository."""


class Finding(Record):
    path: str
    quote: str
    severity: Severity
    title: str
    body: str
    suggestion: str | None = None
    memory: tuple[str, ...] = ()
    fate: Literal["fixed", "dismissed"] | None = None
    """What the maintainer does with it. None: nothing."""
    reply: str = ""
    entry: dict[str, Any] | None = None
    """What Sakura learns from the reply."""


class Scene(Record):
    title: str
    days_ago: int

    @property
    def label(self) -> str:
        return f"[scripted] {self.title}"


class Pull(Scene):
    files: dict[str, str]
    summary: str
    lesson: str
    findings: tuple[Finding, ...] = ()
    merged: bool = True
    fails: bool = False
    """The model refuses its first review. Retry, in the console, then works."""


class Issue(Scene):
    body: str
    analysis: dict[str, Any]


class Repository(Record):
    name: str
    overview: str
    lessons: str
    files: dict[str, str]
    pulls: tuple[Pull, ...]
    issues: tuple[Issue, ...] = ()
    encore: Pull | None = None
    """Played on request, as often as a visitor likes."""


def read_script() -> list[Repository]:
    script = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return [Repository.model_validate(repository) for repository in script["repositories"]]
