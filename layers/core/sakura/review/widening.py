"""Shows each hunk inside its whole function or class, as far as a budget goes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from sakura.change.diff import FileDiff, Hunk, Line
from sakura.change.kinds import is_test
from sakura.graph.symbols import CodeFile
from sakura.model.tokens import estimate
from sakura.text.lines import shorten

NEAR_LINES = 12
"""What is shown on each side where a definition is too long, or the language has no parser."""
MOST_COLUMNS = 300


class _Wish(NamedTuple):
    rank: int
    path: str
    lines: range


def widened(
    pieces: Sequence[FileDiff], whole: Mapping[str, FileDiff], files: Mapping[str, CodeFile], tokens: int
) -> list[FileDiff]:
    """The pieces with up to `tokens` more of their files. `whole` has the diffs that they were cut from.

    First every hunk gets its function's signature. Then whole functions are added, the cheapest first, so that most
    hunks get theirs; what is left goes to the lines near the others, and then to the functions around closures.
    """
    # A changed line that belongs to another batch must not pass for an unchanged one here.
    have = {path: {line.new for line in whole[path].lines if line.new} for path in files if path in whole}
    added: dict[str, set[int]] = {path: set() for path in have}

    def missing(wish: _Wish) -> list[int]:
        count = len(files[wish.path].lines)
        return [n for n in wish.lines if 1 <= n <= count and n not in have[wish.path] and n not in added[wish.path]]

    def cost(wish: _Wish) -> int:
        lines = files[wish.path].lines
        return estimate("".join(f"{n} {lines[n - 1][:MOST_COLUMNS]}\n" for n in missing(wish)))

    wishes = dict.fromkeys(wish for piece in pieces if piece.path in have for wish in _wishes(piece, files[piece.path]))
    for wish in sorted(wishes, key=lambda wish: (wish.rank, cost(wish))):
        if (price := cost(wish)) <= tokens:
            added[wish.path].update(missing(wish))
            tokens -= price
    wide = []
    for piece in pieces:
        # A file may have two pieces in a batch, and the first takes the lines for both.
        extra = added.pop(piece.path, None)
        wide.append(with_lines(piece, files[piece.path], extra) if extra else piece)
    return wide


def _wishes(diff: FileDiff, file: CodeFile) -> Iterator[_Wish]:
    later = 3 if is_test(diff.path) else 0
    for line in _changed_places(diff):
        around = [each for each in file.enclosing(line.start) if line[-1] in each.lines]
        if not file.definitions:
            yield _Wish(2 + later, diff.path, range(line.start - NEAR_LINES, line.stop + NEAR_LINES))
        if not around:
            continue
        inner = around[-1]
        signed = next((each for each in reversed(around) if each.name), inner)
        yield _Wish(0, diff.path, range(signed.first, signed.opened + 1))
        yield _Wish((4 if inner in file.classes else 1) + later, diff.path, inner.lines)
        near = range(max(line.start - NEAR_LINES, inner.first), min(line.stop + NEAR_LINES, inner.last + 1))
        yield _Wish(2 + later, diff.path, near)
        # A test's outer blocks are whole suites, and a method's class adds little.
        outer = [each for each in around[:-1] if each.kind != "type" and not later]
        yield from (_Wish(3, diff.path, each.lines) for each in outer)


def _changed_places(diff: FileDiff) -> Iterator[range]:
    """Yield each added line that is not blank, and each two lines between which something was only removed."""
    for hunk in diff.hunks:
        previous = 0
        for is_changed, run in groupby(hunk.lines, key=lambda line: line.sign != " "):
            lines = list(run)
            kept = [line for line in lines if line.new]
            if is_changed and not kept:
                yield range(max(previous, 1), previous + 2)
            elif is_changed:
                yield from (range(line.new, line.new + 1) for line in kept if line.new and line.text.strip())
            previous = (kept[-1].new or 0) if kept else previous


def with_lines(diff: FileDiff, file: CodeFile, extra: Iterable[int]) -> FileDiff:
    """The diff with more lines of the new file. A hunk that starts inside a definition is headed by its name."""
    rows = rows_of(diff)
    for number in extra:
        rows.setdefault(number, [Line(" ", None, number, shorten(file.lines[number - 1], MOST_COLUMNS))])
    hunks = []
    for _, run in groupby(enumerate(sorted(rows)), key=lambda pair: pair[1] - pair[0]):
        numbers = [number for _, number in run]
        outer = (each.name for each in file.enclosing(numbers[0]) if each.name and each.first < numbers[0])
        hunks.append(Hunk(heading=".".join(outer), lines=tuple(line for number in numbers for line in rows[number])))
    return diff.model_copy(update={"hunks": tuple(hunks)})


def rows_of(diff: FileDiff) -> dict[int, list[Line]]:
    """By its number, each line of the new file that the diff shows, with the removed lines beside it."""
    rows: dict[int, list[Line]] = {}
    for hunk in diff.hunks:
        number = next((line.new for line in hunk.lines if line.new), max(rows, default=0))
        for line in hunk.lines:
            number = line.new or number
            rows.setdefault(number, []).append(line)
    return rows
