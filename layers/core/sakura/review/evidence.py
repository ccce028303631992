"""The code elsewhere that a finding rests on, fetched for the triage so that it need not look it up."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from sakura.agent.tools import Tool, ToolError
from sakura.model.tokens import head

MOST_PLACES = 3
MOST_LINES = 40
MOST_TOKENS = 800
_MARGIN = 2
_PLACE = re.compile(r"(?P<path>.{1,500}?):L?(?P<first>\d{1,7})(?:-L?(?P<last>\d{1,7}))?")


def places(named: Iterable[str]) -> tuple[str, ...]:
    """The first few of what a model named that are ranges of lines, each as `path:first-last`."""
    ranges = []
    for text in named:
        if match := _PLACE.fullmatch(text.strip()):
            first, last = sorted((int(match["first"]), int(match["last"] or match["first"])))
            ranges.append(f"{match['path']}:{first}-{min(last, first + MOST_LINES - 1)}")
    return tuple(dict.fromkeys(ranges))[:MOST_PLACES]


async def code_at(place: str, tools: Sequence[Tool]) -> str:
    """The lines at one of `places`, or nothing. It goes through `read_file`, so a closed file stays closed."""
    read_file = next(tool for tool in tools if tool.name == "read_file")
    path, _, lines = place.rpartition(":")
    first, last = map(int, lines.split("-"))
    arguments = read_file.arguments(path=path, start_line=max(first - _MARGIN, 1), end_line=last + _MARGIN)
    with suppress(ToolError):
        return head(await read_file.run(arguments), MOST_TOKENS)
    return ""
