"""Short hashes that tell whether a file's diff has been read before.

One is three hashes in a row: of the path, of the changed lines, and of the lines just before and just after them.
Line numbers and wider context play no part, so a rebase changes nothing. The base may edit a neighbouring line, but
when both neighbours differ, the change itself has moved.
"""

import hashlib
from collections.abc import Iterable
from itertools import pairwise

from sakura.change.diff import FileDiff

_PATH, _LINES, _NEIGHBOUR = 4, 10, 2


def _hash(lines: Iterable[str], length: int) -> str:
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:length]


def fingerprint(diff: FileDiff) -> str:
    pairs = [pair for hunk in diff.hunks for pair in pairwise(hunk.lines)]
    return (
        _hash([diff.path], _PATH)
        + _hash([diff.path, *(line.sign + line.text for line in diff.lines if line.sign != " ")], _LINES)
        + _hash((one.text for one, other in pairs if one.sign == " " and other.sign != " "), _NEIGHBOUR)
        + _hash((other.text for one, other in pairs if one.sign != " " and other.sign == " "), _NEIGHBOUR)
    )


def _keys(mark: str) -> set[tuple[str, str, str]]:
    change, before, after = mark[: _PATH + _LINES], mark[-2 * _NEIGHBOUR : -_NEIGHBOUR], mark[-_NEIGHBOUR:]
    return {(change, before, ""), (change, "", after)}


def unseen(diffs: Iterable[FileDiff], seen: Iterable[str]) -> list[FileDiff]:
    known = {key for mark in seen for key in _keys(mark)}
    return [diff for diff in diffs if known.isdisjoint(_keys(fingerprint(diff)))]


def any_file_left(diffs: Iterable[FileDiff], seen: Iterable[str]) -> bool:
    """Whether a file that was seen is no longer part of the change."""
    paths = {_hash([diff.path], _PATH) for diff in diffs}
    return any(mark[:_PATH] not in paths for mark in seen)
