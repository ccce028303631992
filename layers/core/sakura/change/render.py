"""A diff as the model reads it.

    ## shop/cart.py (modified)
    @@ def total(items):
    11     prices = [item.price for item in items]
    12-    return sum(prices)
    12+    return sum(prices[1:])

Each line has a number, then its sign, then its text. A `-` line is numbered in the old file; the others in the new.
"""

import json
from collections.abc import Iterator
from operator import itemgetter

from sakura.change.diff import FileDiff, Hunk, Line
from sakura.model.tokens import estimate
from sakura.text.lines import shorten
from sakura.text.packing import pack

MOST_MOVED = 60
"""How many rows of a lock file's table are shown."""
_MAX_HEADING_CHARS = 80
_MIN_PIECE_TOKENS = 16


def render_diff(diff: FileDiff) -> str:
    rows = [_title(diff)]
    for hunk in diff.hunks:
        rows.append(_heading(hunk))
        rows += map(_row, hunk.lines)
    if diff.moved:
        rest = len(diff.moved) - MOST_MOVED
        rows += ["A lock file. What moved in it:", "package | before | after | note"]
        rows += [*(move.row for move in diff.moved[:MOST_MOVED]), *([f"and {rest} more"] if rest > 0 else [])]
    return "\n".join(rows)


def split_diff(diff: FileDiff, tokens: int) -> list[FileDiff]:
    """Split a diff into parts that render within `tokens`, between hunks where possible. Nothing is left out."""
    if estimate(render_diff(diff)) <= tokens:
        return [diff]
    if len(diff.moved) > 1:
        tables = pack(diff.moved[:MOST_MOVED], lambda move: _cost(move.row), tokens - _cost(_title(diff)) - 30)
        return [diff.model_copy(update={"moved": tuple(part)}) for part in tables]
    room = tokens - _cost(_title(diff))
    parts = pack((piece for hunk in diff.hunks for piece in _pieces(hunk, room)), itemgetter(1), room)
    return [diff.model_copy(update={"hunks": tuple(hunk for hunk, _ in part)}) for part in parts] or [diff]


def _pieces(hunk: Hunk, tokens: int) -> Iterator[tuple[Hunk, int]]:
    heading = _cost(_heading(hunk))
    room = max(tokens - heading, _MIN_PIECE_TOKENS)
    for piece in pack((part for line in hunk.lines for part in _wrapped(line, room)), itemgetter(1), room):
        lines, costs = zip(*piece, strict=True)
        yield hunk.model_copy(update={"lines": lines}), heading + sum(costs)


def _wrapped(line: Line, tokens: int) -> Iterator[tuple[Line, int]]:
    """Yield a line with its cost. One that is too long by itself goes on in further lines of the same number."""
    cost = _cost(_row(line))
    if cost <= tokens or len(line.text) < 2:
        yield line, cost
        return
    width = max(len(line.text) * tokens * 9 // (cost * 10), 1)
    for start in range(0, len(line.text), width):
        yield from _wrapped(line._replace(text=line.text[start : start + width]), tokens)


def _cost(row: str) -> int:
    return estimate(row + "\n")


def _title(diff: FileDiff) -> str:
    status = f"renamed from {_one_line(diff.old_path)}" if diff.old_path else diff.status
    return f"## {_one_line(diff.path)} ({status})"


def _one_line(path: str) -> str:
    return path if path.isprintable() else json.dumps(path, ensure_ascii=False)


def _heading(hunk: Hunk) -> str:
    return f"@@ {shorten(hunk.heading, _MAX_HEADING_CHARS)}".rstrip()


def _row(line: Line) -> str:
    return f"{line.new or line.old}{line.sign}{line.text}"
