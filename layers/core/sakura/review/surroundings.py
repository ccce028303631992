"""The code around a finding, as a second look is shown it."""

from sakura.change.diff import FileDiff, Hunk, Line
from sakura.change.render import render_diff
from sakura.graph.symbols import CodeFile
from sakura.records.review import Finding
from sakura.review.quotes import Source
from sakura.review.widening import MOST_COLUMNS, rows_of
from sakura.text.lines import shorten

CONTEXT_LINES = 20
LEAST_CONTEXT_LINES = 4
MOST_DEFINITION_LINES = 60


def lines_around(finding: Finding, file: CodeFile | None) -> range:
    """Return the outermost function around a finding that is short enough to show, or else the lines near it."""
    around = file.enclosing(finding.line) if file and not finding.deleted else []
    for definition in around:
        is_whole = finding.end_line <= definition.last and (definition.kind != "type" or definition == around[-1])
        if is_whole and len(definition.lines) <= MOST_DEFINITION_LINES:
            first = min(definition.first, finding.line - LEAST_CONTEXT_LINES)
            return range(first, max(definition.last, finding.end_line + LEAST_CONTEXT_LINES) + 1)
    return range(finding.line - CONTEXT_LINES, finding.end_line + CONTEXT_LINES + 1)


def surroundings(finding: Finding, diff: FileDiff | None, source: Source, file: CodeFile | None = None) -> str:
    """Render `lines_around` as a diff. `file` is the finding's file, if it could be parsed."""
    wanted, shown = lines_around(finding, file), diff or FileDiff(path=finding.path, status="modified")
    if finding.deleted:
        lines = [line for line in shown.lines if line.old in wanted]
    else:
        rows = {number: [Line(" ", None, number, source.lines[number])] for number in wanted if number in source.lines}
        rows |= rows_of(shown)
        lines = [line for number in wanted for line in rows.get(number, ())]
    middle = next((index for index, line in enumerate(lines) if line.new == finding.line), 0)
    lines = lines[max(middle - 3 * CONTEXT_LINES, 0) : middle + 5 * CONTEXT_LINES]
    hunk = Hunk(
        heading=file.place_of(finding.line) if file and not finding.deleted else "",
        lines=tuple(line._replace(text=shorten(line.text, MOST_COLUMNS)) for line in lines),
    )
    text = render_diff(shown.model_copy(update={"hunks": (hunk,)}))
    return text if diff else text.replace("(modified)", "(not part of the change)", 1)
