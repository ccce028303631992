"""Short hashes that tell whether a file's diff has been read before.

A diff is the same if it has the same changed lines in the same places. While the base's copy of the file stays the
same, line numbers tell the places. After a rebase they do not, and the lines around each change must.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple, Self

from sakura.change.compare import CONTEXT
from sakura.change.diff import FileDiff

_OPENS_A_DEFINITION = re.compile(r"[A-Za-z_$]")
"""Git's rule for the heading of a hunk."""
_HEADING_COLUMNS = 60
_PATH, _CHANGE, _FIRST_FORMAT = 4, 14, 18


class _Run(NamedTuple):
    """Changed lines in a row, and what stands around them."""

    old_line: int
    setting: str
    """Its length, the lines that touch it, and the definition that it is in."""
    above: str
    """The nearest line that is not blank, as is `below`."""
    below: str


class _Print(NamedTuple):
    change: str
    """Of the path, and then of the changed lines."""
    settings: str
    above: str
    below: str
    base: str
    old_lines: str

    @classmethod
    def of(cls, diff: FileDiff) -> Self:
        runs = list(_runs(diff))
        changed = [line.sign + line.text for line in diff.lines if line.sign != " "] + [move.row for move in diff.moved]
        return cls(
            change=_hash([diff.path], _PATH) + _hash([diff.path, *changed], _CHANGE - _PATH),
            settings=_hash((run.setting for run in runs), 4),
            above=_hash((run.above for run in runs), 2),
            below=_hash((run.below for run in runs), 2),
            base=_hash([diff.old_blob], 3),
            old_lines=_hash((str(run.old_line) for run in runs), 3),
        )

    @classmethod
    def read(cls, text: str) -> Self:
        return cls(*(text[start:end] for start, end in pairwise((0, _CHANGE, 18, 20, 22, 25, 28))))

    def is_in_place_of(self, other: Self) -> bool:
        if self.base == other.base:
            return self == other
        return self.settings == other.settings and (self.above == other.above or self.below == other.below)


def _hash(lines: Iterable[str], length: int) -> str:
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:length]


def _runs(diff: FileDiff) -> Iterator[_Run]:
    for hunk in diff.hunks:
        groups = [list(lines) for _, lines in groupby(hunk.lines, key=lambda line: line.sign == " ")]
        definition = hunk.heading
        for index, lines in enumerate(groups):
            if lines[0].sign != " ":
                before = groups[index - 1][::-1][:CONTEXT] if index else []
                after = groups[index + 1][:CONTEXT] if index + 1 < len(groups) else []
                is_inside = _first_filled([line.text for line in lines])[:1].isspace()
                inside = definition[:_HEADING_COLUMNS].strip() if is_inside else ""
                yield _Run(
                    old_line=(before[0].old or 0) if before else 0,
                    setting=repr([len(lines), inside, *(side[0].text if side else None for side in (before, after))]),
                    above=_first_filled([line.text for line in before]),
                    below=_first_filled([line.text for line in after]),
                )
            openings = [line.text for line in lines if line.sign != "+" and _OPENS_A_DEFINITION.match(line.text)]
            definition = openings[-1] if openings else definition


def _first_filled(texts: Sequence[str]) -> str:
    return next((text for text in texts if text.strip()), "")


def _neighbours_in_first_format(diff: FileDiff) -> str:
    """The end of a fingerprint of 18 characters: hashes of the lines just before and just after the changed ones."""
    pairs = [pair for hunk in diff.hunks for pair in pairwise(hunk.lines)]
    before = (one.text for one, other in pairs if one.sign == " " and other.sign != " ")
    after = (other.text for one, other in pairs if one.sign != " " and other.sign == " ")
    return _hash(before, 2) + _hash(after, 2)


def fingerprint(diff: FileDiff) -> str:
    return "".join(_Print.of(diff))


def unseen(diffs: Iterable[FileDiff], seen: Iterable[str]) -> list[FileDiff]:
    """The diffs that none of the fingerprints is of."""
    by_change = {text[:_CHANGE]: text for text in seen}

    def was_seen(diff: FileDiff) -> bool:
        now = _Print.of(diff)
        if (then := by_change.get(now.change)) is None:
            return False
        if len(then) == _FIRST_FORMAT:
            return then[_CHANGE:] == _neighbours_in_first_format(diff)
        return now.is_in_place_of(_Print.read(then))

    return [diff for diff in diffs if not (by_change and was_seen(diff))]


def was_read(path: str, seen: Iterable[str]) -> bool:
    """Whether one of the fingerprints is of this file."""
    start = _hash([path], _PATH)
    return any(text.startswith(start) for text in seen)


def any_file_left(diffs: Iterable[FileDiff], seen: Iterable[str]) -> bool:
    """Whether a file that was seen is no longer part of the change."""
    paths = {_hash([diff.path], _PATH) for diff in diffs}
    return any(text[:_PATH] not in paths for text in seen)
