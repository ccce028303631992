"""Sets what this run found beside what was said before, and accounts for every file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sakura.records.review import Dropped, FileReceipt, Finding, Receipt, ReviewStatus, at_least
from sakura.review.fingerprints import fingerprint
from sakura.review.plan import Plan, Reading
from sakura.review.ranking import in_rank_order, with_few_leading
from sakura.review.threads.history import Earlier, History, ReviewMark
from sakura.review.threads.identity import merged, named, raised_again, recognise
from sakura.text.lines import shorten

MOST_SUMMARY = 1500
MOST_NEW_FINDINGS = 100
"""One review's body has room for about this many. The files of the others count as unread, and come next time."""


@dataclass(frozen=True)
class ReviewResult:
    receipt: Receipt
    new: tuple[Finding, ...]
    mark: ReviewMark
    """The newest review's, brought up to date."""


def conclude(plan: Plan, reading: Reading, history: History) -> ReviewResult:
    hits = [hit for hit in plan.hits if at_least(hit.severity, plan.settings.min_severity)]
    filtered = [hit for hit in plan.hits if not at_least(hit.severity, plan.settings.min_severity)]
    found = recognise(merged([*hits, *reading.findings]), history.earlier)
    dropped = Dropped(duplicate=len(hits) + len(reading.findings) - len(found), filtered=len(filtered))
    known = {old.finding.id: old for old in history.earlier}
    again = {f.id: raised_again(known[f.id].finding, f) for f in found if f.id and known[f.id].state != "closed"}
    new = named((finding for finding in found if not finding.id), known)
    new = with_few_leading(new, plan.by_path, plan.settings.max_inline_comments)
    new, overflow = new[:MOST_NEW_FINDINGS], new[MOST_NEW_FINDINGS:]

    too_many = plan.settings.say("it has more findings than one review can hold")
    files = _account(plan, dict.fromkeys((finding.path for finding in overflow), too_many) | reading.unread)
    statuses = {file.path: file.status for file in files}
    waiting = [old for old in history.open(plan.settings) if old.finding.id not in again]
    fixed = [old.finding for old in waiting if _is_fixed(old, plan, reading, statuses)]
    findings = in_rank_order([*new, *again.values(), *(old.finding for old in waiting if old.finding not in fixed)])
    summary = shorten(" ".join(dict.fromkeys(reading.summaries)).strip(), MOST_SUMMARY) or history.mark.summary
    receipt = Receipt(
        status=_status(plan, files, findings),
        base=plan.base,
        head=plan.head,
        summary=summary,
        findings=tuple(findings),
        files=files,
        reach=plan.graph.reach,
        warnings=tuple(dict.fromkeys(plan.warnings + reading.warnings)),
        fixed=tuple(fixed),
        withheld=reading.withheld,
        filtered=tuple(in_rank_order([*filtered, *reading.filtered])),
        unverified=reading.unverified,
        dropped=reading.dropped + dropped,
    )
    standing = (again.get(id_, old.finding) for id_, old in known.items())
    mark = ReviewMark(
        # What was said of one push would be a poor summary for a review that goes on standing for the whole change.
        summary=history.mark.summary if "unchanged" in statuses.values() and not new else summary,
        read=tuple(fingerprint(diff) for diff in plan.diffs if statuses[diff.path] in ("reviewed", "unchanged")),
        listed=history.mark.listed,
        revised=tuple(finding for finding in standing if known[finding.id].posted != finding.essence),
        fixed=tuple(sorted({*history.mark.fixed, *(finding.id for finding in fixed)} - again.keys())),
        undecided=reading.undecided,
    )
    return ReviewResult(receipt, tuple(new), mark)


def _is_fixed(old: Earlier, plan: Plan, reading: Reading, statuses: Mapping[str, str]) -> bool:
    """Whether an earlier finding is fixed. A vanished quote is not enough: the new code must have been read."""
    finding = old.finding
    if finding.origin == "secret":  # every file is scanned at every run, so it would have been raised again
        diff = plan.by_path.get(finding.path)
        return plan.settings.scan_secrets and not (diff and diff.unscanned)
    status = statuses.get(finding.path)
    # The code of a file that left the change may have gone to any other.
    if status == "unread" or (status is None and "unread" in statuses.values()):
        return False
    if finding.origin == "check":
        return old.gone or finding.path in plan.fresh
    read = plan.settings.model is not None and status != "unchanged"
    return finding.id in reading.cleared or (old.gone and read and finding.id not in reading.repeated)


def _account(plan: Plan, unread: dict[str, str]) -> tuple[FileReceipt, ...]:
    fresh, files = set(plan.fresh), []
    for diff in plan.diffs:
        if diff.skipped or not plan.settings.model:
            reason = diff.skipped or plan.settings.say("no model is set")
            files.append(FileReceipt(path=diff.path, status="skipped", reason=reason))
        elif why := diff.unread or unread.get(diff.path):
            files.append(FileReceipt(path=diff.path, status="unread", reason=why))
        else:
            files.append(FileReceipt(path=diff.path, status="reviewed" if diff.path in fresh else "unchanged"))
    return tuple(files)


def _status(plan: Plan, files: Sequence[FileReceipt], findings: Sequence[Finding]) -> ReviewStatus:
    statuses = {file.status for file in files}
    if not plan.settings.model:
        return "checks_only"
    if "unread" not in statuses:
        return "complete"
    return "partial" if findings or statuses & {"reviewed", "unchanged"} else "failed"
