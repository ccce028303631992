"""Follows earlier findings to where their code is now, even if that is another file."""

from collections.abc import Iterator, Mapping

from sakura.change.diff import FileDiff
from sakura.ports.files import Snapshot
from sakura.records.review import Finding
from sakura.review.fingerprints import unseen
from sakura.review.ground import Sides, read_sides
from sakura.review.quotes import Source, Span, squeeze
from sakura.review.threads.history import Earlier, History

ELSEWHERE = 10**9
"""Another file is further away than any line of the finding's own."""


async def follow(history: History, head: Snapshot, diffs: Mapping[str, FileDiff]) -> History:
    renamed = {diff.old_path: path for path, diff in diffs.items() if diff.old_path not in head.files}
    findings = [_in(old.finding, renamed.get(old.finding.path, old.finding.path)) for old in history.earlier]
    files = await read_sides(head, diffs, (finding.path for finding in findings))
    changed = unseen(diffs.values(), history.mark.read) if findings else []
    added = {diff.path: Source((ln.new or 0, ln.text) for ln in diff.lines if ln.sign == "+") for diff in changed}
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

    def followed(index: int, old: Earlier) -> Earlier:
        finding = moved.get(index, findings[index])
        gone = index not in moved and (finding.path not in files or files[finding.path].readable)
        return old.model_copy(update={"finding": finding, "gone": gone})

    return history.model_copy(update={"earlier": tuple(followed(*each) for each in enumerate(history.earlier))})


def _in(finding: Finding, path: str) -> Finding:
    return finding.model_copy(update={"path": path})


def _places(finding: Finding, sides: Sides | None, added: Mapping[str, Source]) -> Iterator[tuple[int, str, Span]]:
    own = list(sides.side(finding.deleted).occurrences(finding.quote)) if sides else []
    yield from ((span.distance(finding.line), finding.path, span) for span in own)
    if not own and not finding.deleted:
        yield from (
            (ELSEWHERE, path, span) for path, lines in added.items() for span in lines.occurrences(finding.quote)
        )
