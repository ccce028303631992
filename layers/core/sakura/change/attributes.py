"""The marks `linguist-generated` and `linguist-vendored`, and filters, from a repository's .gitattributes files."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from sakura.text.globs import matcher
from sakura.text.lines import lines_of
from sakura.text.secret_files import is_closed_filter

_RULE = re.compile(r'\s*(?:"([^"]+)"|([^\s#!]\S*))\s+(.*)')
_MARK = re.compile(r"(?<!\S)([-!]?)linguist-(generated|vendored)(?:=(\S*))?(?!\S)")
_FILTER = re.compile(r"(?<!\S)[-!]?filter(?:=(\S*))?(?!\S)")


class _Rule(NamedTuple):
    matches: Callable[[str], bool]
    marks: dict[str, bool | None]
    """None takes an earlier mark back."""
    filters: list[str]
    """An empty name takes an earlier filter back."""


def attribute_files(paths: Iterable[str]) -> set[str]:
    """Every .gitattributes that would apply to one of the paths."""
    return {str(folder / ".gitattributes") for path in paths for folder in PurePosixPath(path).parents}


class Attributes:
    def __init__(self, files: Mapping[str, str]) -> None:
        self._rules = {PurePosixPath(path).parent: _parse(text) for path, text in files.items()}

    def marks(self, path: str) -> dict[str, bool]:
        """Whether the path is `generated` or `vendored`, as far as a rule says. The nearest, last one wins."""
        marks: dict[str, bool | None] = {}
        for rule in self._matching(path):
            marks |= rule.marks
        return {name: value for name, value in marks.items() if value is not None}

    def closed_filter(self, path: str) -> str | None:
        """Return the name of the path's filter, if it is one that encrypts the file or stores it apart."""
        names = [name for rule in self._matching(path) for name in rule.filters]
        return names[-1] if names and is_closed_filter(names[-1]) else None

    def _matching(self, path: str) -> Iterator[_Rule]:
        file = PurePosixPath(path)
        for folder in reversed(file.parents):
            if rules := self._rules.get(folder):
                within = str(file.relative_to(folder))
                yield from (rule for rule in rules if rule.matches(within))


def _parse(text: str) -> list[_Rule]:
    rules = []
    for line in lines_of(text):
        if rule := _RULE.match(line):
            marks = {
                name: None if sign == "!" else not sign and value.lower() != "false"
                for sign, name, value in _MARK.findall(rule[3])
            }
            filters = _FILTER.findall(rule[3])
            if marks or filters:
                rules.append(_Rule(_file_matcher(rule[1] or rule[2]), marks, filters))
    return rules


def _file_matcher(pattern: str) -> Callable[[str], bool]:
    """Make a test for a .gitattributes pattern. Unlike in .gitignore, matching a folder does not match its files."""
    matches, name_matches = matcher([pattern]), matcher(["/" + pattern.rpartition("/")[2]])
    if pattern.endswith("/"):
        return lambda path: False
    if pattern.endswith("/**"):
        return matches
    same_depth = "/" in pattern and "**" not in pattern
    return lambda path: (
        matches(path)
        and name_matches(path.rpartition("/")[2])
        and (not same_depth or path.count("/") == pattern.lstrip("/").count("/"))
    )
