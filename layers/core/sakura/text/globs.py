"""Path patterns, in the syntax of .gitignore."""

import itertools
import math
import re
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

MAX_STARS = 8
"""The time to match a deep path grows exponentially with a pattern's `**`."""
MAX_CHOICES = 50

_BETWEEN_STARS = re.compile(r"\[\^/]\*((?:\[\^/]|[^/])*?)(?=\[\^/]\*)")


class _Pattern(GitIgnoreSpecPattern):
    """A pattern that matches quickly.

    What stands between two stars of a name is taken where it first fits. Trying every place can take hours.
    """

    @classmethod
    def pattern_to_regex(cls, pattern: Any) -> tuple[Any, bool | None]:
        regex, includes = super().pattern_to_regex(pattern)
        return regex and _BETWEEN_STARS.sub(r"(?>[^/]*?\1)", regex), includes


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Make a test for paths that match the patterns. One that is not `usable` matches nothing, as in git."""
    return GitIgnoreSpec([_compiled(pattern) for pattern in patterns if usable(pattern)], backend="simple").match_file


def usable(pattern: str) -> bool:
    # pathspec would misread a class such as [[:digit:]].
    if len(re.findall(r"\*+", pattern)) > MAX_STARS or "[[:" in pattern:
        return False
    try:
        _compiled(pattern)
    except (ValueError, re.error):
        return False
    return True


def only_file(path: str) -> str:
    """Return the pattern that matches this file and no other."""
    return "/" + re.sub(r"[\[*?]", r"[\g<0>]", path)


def expand_braces(pattern: str) -> list[str]:
    """Return the patterns that `{src,lib}/*.{ts,tsx}` stands for, or raise ValueError if they are too many.

    Editors and models write braces, which .gitignore lacks. With no comma they are part of a name: `{{app}}/`.
    """
    parts = re.split(r"\{([^{},]*,[^{}]*)\}", pattern)
    choices = [[word.strip() for word in part.split(",")] if index % 2 else [part] for index, part in enumerate(parts)]
    if math.prod(map(len, choices)) > MAX_CHOICES:
        raise ValueError(f"{pattern!r} stands for more than {MAX_CHOICES} patterns")
    return ["".join(chosen) for chosen in itertools.product(*choices)]


def _compiled(pattern: str) -> _Pattern:
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # `re` warns of `[[]`, a literal bracket
        return _Pattern(_as_git_spells(pattern))


def _as_git_spells(pattern: str) -> str:
    """A pattern as git spells it. People also write `./docs` and, on Windows, `docs\\api`."""
    pattern = re.sub(r"(?<=[\w*.])\\(?=[\w*.]|$)", "/", pattern.strip())
    return re.sub(r"\*{3,}", "**", re.sub(r"^(!?)\./", r"\1/", pattern))
