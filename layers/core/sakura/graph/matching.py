"""Finds the lines where a text, a regular expression or a structural rule matches. Run the last two stoppably."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sakura.errors import InputError
from sakura.graph.syntax import parse

if TYPE_CHECKING:
    from ast_grep_py import SgNode


class Place(NamedTuple):
    line: int
    """Counted from 1."""
    column: int


def text_places(text: str, query: str, most: int) -> list[Place]:
    """The first match in each line. A query in lower case matches any case."""
    haystack = text.lower() if query.islower() else text
    return _places(haystack, lambda start: haystack.find(query, start), most)


def regex_places(text: str, query: str, most: int) -> list[Place]:
    """As `text_places`, for a regular expression."""
    any_case = re.sub(r"\\.", "", query).islower()
    pattern = re.compile(query, re.MULTILINE | (re.IGNORECASE if any_case else 0))
    return _places(text, lambda start: found.start() if (found := pattern.search(text, start)) else -1, most)


def _places(text: str, find: Callable[[int], int], most: int) -> list[Place]:
    places: list[Place] = []
    start, line = 0, 1
    while len(places) < most and 0 <= (at := find(start)) < len(text):
        line += text.count("\n", start, at)
        places.append(Place(line, at - text.rfind("\n", 0, at) - 1))
        start, line = text.find("\n", at) + 1 or len(text), line + 1
    return places


def rule_matches(text: str, language: str, configs: Sequence[Any]) -> list[list[range] | InputError]:
    """For each of ast-grep's configurations, the lines of each match, or why it is not accepted."""
    root = parse(text, language)
    return [_matches(root, config) for config in configs]


def _matches(root: "SgNode", config: Any) -> list[range] | InputError:
    try:
        nodes = root.find_all(config)
    except Exception as error:  # noqa: BLE001 - ast-grep raises a bare Exception for a rule of the wrong shape
        causes = str(error).partition("Stack backtrace")[0]
        return InputError(" ".join(re.split(r"\n\s+\d+: ", causes)[-1].split()))
    spans = (node.range() for node in nodes)
    # A node that takes in its final newline ends at column 0 of a line that is not its own.
    return [
        range(span.start.line + 1, max(span.end.line + bool(span.end.column), span.start.line + 1) + 1)
        for span in spans
    ]
