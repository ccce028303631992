"""Reads the hunks of a unified diff."""

import re

from sakura.change.diff import Hunk, Line
from sakura.text.lines import lines_of

_HEADER = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@ ?(.*)")


class BrokenPatch(ValueError):
    """The patch is cut short, or is no patch."""


def parse_patch(patch: str) -> tuple[Hunk, ...]:
    """Parse a patch from its first `@@` on. Line endings and a byte order mark are no part of a line's text."""
    hunks = []
    for section in re.split(r"^(?=@@ )", patch, flags=re.MULTILINE):
        if section:
            header, *rows = (row.removesuffix("\r") for row in lines_of(section))
            hunks.append(_parse_hunk(header, rows))
    return tuple(hunks)


def _parse_hunk(header: str, rows: list[str]) -> Hunk:
    parts = _HEADER.fullmatch(header)
    if not parts:
        raise BrokenPatch(f"not a hunk's header: {header[:80]!r}")
    old, new = int(parts[1]), int(parts[3])
    ends = old + int(parts[2] or 1), new + int(parts[4] or 1)
    if (old == 0 and ends[0]) or (new == 0 and ends[1]):
        raise BrokenPatch(f"{header[:80]!r} counts lines from 0")
    lines = []
    for row in rows:
        sign, text = row[:1], row[1:].removeprefix("\ufeff")
        if sign == "+":
            lines.append(Line("+", None, new, text))
            new += 1
        elif sign == "-":
            lines.append(Line("-", old, None, text))
            old += 1
        elif sign == " " or (not row and (old, new) != ends):
            lines.append(Line(" ", old, new, text))
            old, new = old + 1, new + 1
    if (old, new) != ends or not lines:
        raise BrokenPatch(f"the lines under {header[:80]!r} are not as many as it says")
    return Hunk.model_construct(heading=parts[5].strip(), lines=tuple(lines))
