"""Diffs with more of the code around them than a patch has, which saves the model a turn of reading."""

from collections.abc import Iterable
from itertools import groupby

from sakura.change.diff import FileDiff, Hunk, Line
from sakura.change.render import render_diff
from sakura.records.review import Finding
from sakura.review.quotes import Source
from sakura.text.lines import shorten

CONTEXT_LINES = 20
MOST_COLUMNS = 300


def widened(diff: FileDiff, source: Source) -> FileDiff:
    shown = [line.new for line in diff.lines if line.new]
    if not shown or not source.lines or diff.status == "added":
        return diff
    wanted = {near for number in shown for near in range(number - CONTEXT_LINES, number + CONTEXT_LINES + 1)}
    return diff.model_copy(update={"hunks": _hunks(diff, source, wanted)})


def surroundings(finding: Finding, diff: FileDiff | None, source: Source) -> str:
    wanted = range(finding.line - CONTEXT_LINES, finding.end_line + CONTEXT_LINES + 1)
    shown = diff or FileDiff(path=finding.path, status="modified")
    if finding.deleted:
        lines = [line for line in shown.lines if line.old in wanted]
    else:
        lines = [line for hunk in _hunks(shown, source, wanted) for line in hunk.lines]
    middle = next((index for index, line in enumerate(lines) if line.new == finding.line), 0)
    lines = lines[max(middle - 3 * CONTEXT_LINES, 0) : middle + 5 * CONTEXT_LINES]
    hunk = Hunk(lines=tuple(line._replace(text=shorten(line.text, MOST_COLUMNS)) for line in lines))
    text = render_diff(shown.model_copy(update={"hunks": (hunk,)}))
    return text if diff else text.replace("(modified)", "(not part of the change)", 1)


def _hunks(diff: FileDiff, source: Source, wanted: Iterable[int]) -> tuple[Hunk, ...]:
    """The wanted lines of the new file, each with the removed lines that the diff shows beside it."""
    rows: dict[int, list[Line]] = {}
    for hunk in diff.hunks:
        number = next((line.new for line in hunk.lines if line.new), 0)
        for line in hunk.lines:
            number = line.new or number
            rows.setdefault(number, []).append(line)
    numbers = sorted(number for number in wanted if number in rows or number in source.lines)
    runs = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])

    def lines(number: int) -> list[Line]:
        return rows.get(number) or [Line(" ", None, number, shorten(source.lines[number], MOST_COLUMNS))]

    return tuple(Hunk(lines=tuple(line for _, number in run for line in lines(number))) for _, run in runs)
