"""Follows earlier findings to where their code is now, even if that is another file."""

from collections.abc import Iterator, Mapping, Sequence

from sakura.change.diff import FileDiff
from sakura.ports.files import Snapshot
from sakura.records.review import Finding
from sakura.review.fingerprints import unseen
from sakura.review.ground import Sides, read_sides
from sakura.review.quotes import Source, Span, squeeze
from sakura.review.suggestions import MAX_CODE
from sakura.review.threads.history import Earlier, History
from sakura.review.threads.successors import Successors

ELSEWHERE = 10**9
"""Another file is further away than any line of the finding's own."""
_CUT_QUOTES = (80, 180, 480, MAX_CODE)
"""The lengths of a quote that may stop short of its line's end. Only older markers hold the first three."""


async def follow(history: History, head: Snapshot, diffs: Mapping[str, FileDiff]) -> History:
    """Move each earlier finding to where its quote is, or note that the quote is gone."""
    if not history.earlier:
        return history
    renamed = {diff.old_path: path for path, diff in diffs.items() if diff.old_path not in head.files}
    findings = [_in(old.finding, renamed.get(old.finding.path, old.finding.path)) for old in history.earlier]
    changed = {diff.path: diff for diff in unseen(diffs.values(), history.mark.read)}
    files = await read_sides(head, diffs, (finding.path for finding in findings))
    moved = _moved(findings, files, changed)
    files |= await read_sides(head, diffs, {finding.path for finding in moved.values()} - files.keys())
    successors = Successors(head, diffs, changed, files, history.mark.read)

    def followed(index: int, old: Earlier) -> Earlier:
        finding = moved.get(index, findings[index])
        if index in moved:
            return _found(old, finding, files[finding.path], history, file_changed=finding.path in changed)
        if finding.path in files and not files[finding.path].readable:
            return old.model_copy(update={"finding": finding})
        standing = history.mark.standings.get(finding.id)
        look_at = successors.anywhere(finding) if standing and standing.gone else successors.of(finding, old.around)
        if look_at and look_at[0] == finding.path and not finding.deleted:
            finding = finding.starting_at(look_at[1])
        update = {"gone": True, "disturbed": True, "mended": look_at is None, "look_at": look_at}
        return old.model_copy(update={"finding": finding, **update})

    return history.model_copy(update={"earlier": tuple(followed(*each) for each in enumerate(history.earlier))})


def _found(old: Earlier, finding: Finding, sides: Sides, history: History, *, file_changed: bool) -> Earlier:
    around, standing = (
        sides.side(finding.deleted).around(Span(finding.line, finding.end_line)),
        history.mark.standings.get(finding.id),
    )
    disturbed = around != old.around if old.around else file_changed
    update: dict[str, object] = {"finding": finding, "around": around, "disturbed": disturbed}
    if old.state == "fixed" and standing and standing.gone and not disturbed:
        update["state"] = "open"  # the fix was taken back
    return old.model_copy(update=update)


def _in(finding: Finding, path: str) -> Finding:
    return finding.model_copy(update={"path": path})


def _moved(
    findings: Sequence[Finding], files: Mapping[str, Sides], changed: Mapping[str, FileDiff]
) -> dict[int, Finding]:
    """Return the findings whose quote is still there, at its place, by their index."""
    added = {
        path: Source((line.new or 0, line.text) for line in diff.lines if line.sign == "+")
        for path, diff in changed.items()
    }
    candidates = sorted(
        (distance, index, path, span)
        for index, finding in enumerate(findings)
        for distance, path, span in _places(finding, files.get(finding.path), added)
    )
    # Of two findings on equal lines, the nearer one gets what is left. Two faults of one line go on sharing it.
    moved: dict[int, Finding] = {}
    holders: dict[tuple[str, Span, str], tuple[str, int]] = {}
    for _, index, path, span in candidates:
        finding = findings[index]
        origin = finding.path, finding.line
        if index not in moved and holders.setdefault((path, span, squeeze(finding.quote)), origin) == origin:
            moved[index] = _in(finding, path).starting_at(span.first)
    return moved


def _places(finding: Finding, sides: Sides | None, added: Mapping[str, Source]) -> Iterator[tuple[int, str, Span]]:
    def within(source: Source) -> Iterator[Span]:
        is_fragment = finding.origin == "secret" or len(finding.quote) in _CUT_QUOTES
        return source.occurrences(finding.quote, whole_lines=not is_fragment)

    own = list(within(sides.side(finding.deleted))) if sides else []
    yield from ((span.distance(finding.line), finding.path, span) for span in own)
    if not own and not finding.deleted:
        yield from ((ELSEWHERE, path, span) for path, lines in added.items() for span in within(lines))
