"""Sets what this run found beside what was said before, and accounts for every file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sakura.change.anchors import anchor
from sakura.change.diff import FileDiff
from sakura.change.render import MOST_MOVED
from sakura.records.review import Dropped, FileReceipt, Finding, Receipt, ReviewStatus, at_least
from sakura.review.fingerprints import fingerprint
from sakura.review.ground import Sides
from sakura.review.plan import Plan, Reading
from sakura.review.ranking import in_rank_order, with_few_leading
from sakura.review.threads.history import Earlier, History, ReviewMark
from sakura.review.threads.identity import merged, named, raised_again, recognise
from sakura.review.threads.standings import carried_on, placed, waived
from sakura.text.lines import shorten
from sakura.text.translation import Speaker

MOST_SUMMARY = 1500
MOST_NEW_FINDINGS = 100
"""One review's body has room for about this many. The files of the others count as unread, and come next time."""


@dataclass(frozen=True)
class ReviewResult:
    receipt: Receipt
    new: tuple[Finding, ...]
    mark: ReviewMark
    """The newest review's, brought up to date."""


def conclude(
    plan: Plan, reading: Reading, history: History, files: Mapping[str, Sides], *, most_new: int | None = None
) -> ReviewResult:
    """Make the receipt and the next run's mark. `files` are those of the hits and of the reading's findings."""
    settings, known = plan.settings, {old.finding.id: old for old in history.earlier}
    hits = [hit for hit in plan.hits if at_least(hit.severity, settings.min_severity)]
    filtered = [hit for hit in plan.hits if not at_least(hit.severity, settings.min_severity)]
    uncleared = [old for old in history.earlier if old.finding.id not in reading.cleared]
    found = recognise(merged([*hits, *reading.findings]), uncleared, reworded=True)
    dropped = Dropped(duplicate=len(hits) + len(reading.findings) - len(found), filtered=len(filtered))
    again = {f.id: raised_again(known[f.id].finding, f) for f in found if f.id and known[f.id].state != "closed"}
    ranked = with_few_leading(named((f for f in found if not f.id), known), plan.by_path, settings.max_inline_comments)
    new = ranked[:most_new]
    overflow, warnings = ranked[len(new) :], [*plan.warnings, *reading.warnings]
    if overflow:
        more = settings.say(
            "Findings that did not fit this review, and come with the next: {count}", count=len(overflow)
        )
        warnings.append(more)

    too_many = settings.say("it has more findings than one review can hold")
    accounted = _account(plan, dict.fromkeys(_to_find_again(overflow, plan), too_many) | reading.unread)
    statuses = {file.path: file.status for file in accounted}
    seen = {finding.id for finding in found}
    silent = [old for old in history.counted(settings) if old.is_contested and old.finding.id not in seen]
    fixed = {old.finding.id: old.finding for old in silent if _is_fixed(old, plan, reading, statuses)}
    waiting = [old.finding for old in silent if old.state == "open" and old.finding.id not in fixed]
    findings = in_rank_order([*new, *again.values(), *waiting])
    all_fixed = {*history.mark.fixed, *fixed}.difference(finding.id for finding in findings)
    summary = shorten(" ".join(dict.fromkeys(reading.summaries)).strip(), MOST_SUMMARY) or history.mark.summary
    receipt = Receipt(
        status=_status(plan, accounted, findings),
        base=plan.base,
        head=plan.head,
        summary=summary,
        findings=tuple(findings),
        still_open=tuple(finding.id for finding in (*again.values(), *waiting)),
        files=accounted,
        reach=plan.graph.reach,
        warnings=tuple(dict.fromkeys(warnings)),
        fixed=tuple(fixed.values()),
        waived=waived(history, settings, all_fixed),
        withheld=reading.withheld,
        filtered=tuple(in_rank_order([*filtered, *reading.filtered])),
        unverified=reading.unverified,
        dropped=reading.dropped + dropped,
    )
    # A second look that cleared a finding in vain, as a file was left unread, is due again.
    unsettled = {*reading.undecided, *reading.cleared} - all_fixed
    rechecked = {old.id for batch in plan.batches for old in batch.rechecks}
    judged = {*rechecked, *reading.repeated, *all_fixed} - unsettled
    standings = {
        id_: carried_on(old, history, judged=id_ in judged, read=statuses.get(old.finding.path) != "unread")
        for id_, old in known.items()
    }
    standings |= {finding.id: placed(finding, files, known.get(finding.id)) for finding in (*again.values(), *new)}
    mark = ReviewMark(
        # What was said of one push would be a poor summary for a review that goes on standing for the whole change.
        summary=history.mark.summary if "unchanged" in statuses.values() and not new else summary,
        read=tuple(fingerprint(diff) for diff in plan.diffs if statuses[diff.path] in ("reviewed", "unchanged")),
        listed=history.mark.listed,
        standings=standings,
        fixed=tuple(sorted(all_fixed)),
        judgements=history.mark.judgements,
        undecided=tuple(sorted(unsettled)),
    )
    return ReviewResult(receipt, tuple(new), mark)


def _to_find_again(findings: Sequence[Finding], plan: Plan) -> set[str]:
    """Return the files whose reading gave these findings. One outside what was read may have come from any of them."""

    def is_outside(f: Finding) -> bool:
        return f.path not in plan.fresh or not anchor(plan.by_path[f.path], f.line, f.end_line, deleted=f.deleted)

    paths = {finding.path for finding in findings}
    return paths.union(plan.fresh) if any(f.origin == "model" and is_outside(f) for f in findings) else paths


def _is_fixed(old: Earlier, plan: Plan, reading: Reading, statuses: Mapping[str, str]) -> bool:
    """Whether an earlier finding is fixed. A vanished quote is not enough: a second look must say so."""
    finding = old.finding
    if finding.origin == "secret":  # every file is scanned at every run, so it would have been raised again
        diff = plan.by_path.get(finding.path)
        return plan.settings.scan_secrets and not (diff and diff.unscanned)
    status = statuses.get(finding.path)
    # Code that is gone, or whose file has left the change, may have gone to any other file.
    if status == "unread" or ((status is None or old.gone) and "unread" in statuses.values()):
        return False
    if finding.origin == "check":
        checked = finding.path not in plan.unchecked and finding.path not in plan.overran
        return checked and (old.gone or finding.path in plan.fresh)
    return finding.id in reading.cleared or (old.mended and finding.id not in reading.repeated)


def _account(plan: Plan, unread: dict[str, str]) -> tuple[FileReceipt, ...]:
    fresh, files, has_model = set(plan.fresh), [], bool(plan.settings.model)
    for diff in plan.diffs:
        # With no model, only what a check should have read is owed a reading.
        why = unread.get(diff.path) or (diff.unread if has_model else plan.unchecked.get(diff.path))
        if why:
            files.append(FileReceipt(path=diff.path, status="unread", reason=why))
        elif diff.skipped or not has_model:
            reason = diff.skipped or plan.settings.say("no model is set")
            files.append(FileReceipt(path=diff.path, status="skipped", reason=reason))
        else:
            how = _how_much(diff, plan.settings.say) if diff.moved else None
            files.append(
                FileReceipt(path=diff.path, status="reviewed" if diff.path in fresh else "unchanged", reason=how)
            )
    return tuple(files)


def _how_much(lock: FileDiff, say: Speaker) -> str:
    total = len(lock.moved)
    return say(
        "lock file: a table of {shown} of the {total} packages that moved", shown=min(total, MOST_MOVED), total=total
    )


def _status(plan: Plan, files: Sequence[FileReceipt], findings: Sequence[Finding]) -> ReviewStatus:
    statuses = {file.status for file in files}
    if "unread" not in statuses:
        return "complete" if plan.settings.model else "checks_only"
    return "partial" if findings or not plan.settings.model or statuses & {"reviewed", "unchanged"} else "failed"
