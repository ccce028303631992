"""Works out what the next run must know of each finding: where it stands, and what has been judged."""

from collections.abc import Collection, Iterable, Mapping

from sakura.records.review import Finding, Waived
from sakura.review.ground import Sides
from sakura.review.quotes import Span
from sakura.review.threads.history import Earlier, History, Standing
from sakura.settings import Settings
from sakura.text.lines import shorten

COPIED_BODY = 300


def placed(finding: Finding, files: Mapping[str, Sides], earlier: Earlier | None = None) -> Standing:
    """Return the standing of a finding that this run has just seen in the code."""
    sides = files.get(finding.path)
    around = sides.side(finding.deleted).around(Span(finding.line, finding.end_line)) if sides else ""
    return _standing(finding, earlier, around=around)


def carried_on(old: Earlier, history: History, *, judged: bool, read: bool) -> Standing:
    """Return the standing of an earlier finding that this run did not raise again.

    `judged`: nothing is left to decide about it. `read`: its file was not left unread.
    """
    before = history.mark.standings.get(old.finding.id)
    # A waiver is for the code that the maintainer saw, so it goes on being compared with that.
    keeps_surroundings = before and (old.waiver or not read)
    return _standing(
        old.finding,
        old,
        around=before.around if before and keeps_surroundings else old.around,
        gone=old.gone and (judged or not history.has_just_gone(old)),
        waiver=old.waiver if old.threaded or old.lost else None,
    )


def _standing(finding: Finding, earlier: Earlier | None, **more: object) -> Standing:
    place = finding.model_dump(include={"path", "line", "end_line", "severity", "deleted"})
    quote = finding.quote if earlier and finding.quote != earlier.posted[1] else None
    return Standing.model_validate({**place, "quote": quote, **more})


def waived(history: History, settings: Settings, fixed: Collection[str]) -> tuple[Waived, ...]:
    """Return the findings that maintainers have closed. A fixed one stays if it is dismissed, as it may be back."""
    closed = (Waived(finding=old.finding, **dict(old.waiver)) for old in history.counted(settings) if old.waiver)
    return tuple(each for each in closed if each.rejects or each.finding.id not in fixed)


def copies(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Return enough of each finding to go on with if its comment is deleted."""
    return tuple(f.model_copy(update={"body": shorten(f.body, COPIED_BODY), "suggestion": None}) for f in findings)
