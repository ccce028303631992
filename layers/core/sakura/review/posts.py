"""What goes to GitHub: inline comments, the review's body and the check run, each within its size limit."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote

from sakura.change.anchors import anchor
from sakura.change.diff import FileDiff
from sakura.memory.entries.entry import Entry
from sakura.records.forge import Conclusion, InlineComment, Pull
from sakura.records.review import Finding, Receipt
from sakura.review.render import Writer, headline, paragraphs
from sakura.review.threads.history import FindingMark, History, ReviewMark
from sakura.settings import Settings
from sakura.text.lines import shorten
from sakura.text.markdown import BODY_LIMIT, defuse, marker


class CheckResult(NamedTuple):
    conclusion: Conclusion
    title: str
    summary: str


def writer_for(pull: Pull, settings: Settings, entries: Iterable[Entry] = ()) -> Writer:
    files = f"{pull.repository_url}/blob"
    entry_urls = {entry.name: f"{files}/{quote(pull.default_branch)}/{quote(entry.file)}" for entry in entries}
    return Writer(settings.say, f"{files}/{pull.head}", entry_urls)


def inline_comments(
    findings: Sequence[Finding], diffs: Mapping[str, FileDiff], most: int, writer: Writer
) -> dict[str, InlineComment]:
    """Build the inline comments, by finding id, for the first `most` leading findings that GitHub has a line for."""
    comments: dict[str, InlineComment] = {}
    for finding in findings:
        diff = diffs.get(finding.path)
        place = diff and anchor(diff, finding.line, finding.end_line, deleted=finding.deleted)
        if finding.lead and place and len(comments) < most:
            mark = marker("finding", FindingMark(finding=finding))
            body = paragraphs(mark, writer.comment(finding, applicable=place.exact))
            comments[finding.id] = InlineComment(
                path=finding.path, body=body, line=place.line, side=place.side, start_line=place.start_line
            )
    return comments


def review_body(receipt: Receipt, mark: ReviewMark, history: History, writer: Writer) -> str:
    fixed = [old.finding for old in history.earlier if old.finding.id in mark.fixed and not old.threaded]
    still_open = {finding.id for finding in receipt.findings}
    for shorter, most in _shorter(mark):
        body = _review_body(receipt, shorter, still_open, fixed, replace(writer, most=most))
        if len(body) <= BODY_LIMIT:
            break
    return shorten(body, BODY_LIMIT)


def _review_body(
    receipt: Receipt, mark: ReviewMark, still_open: Collection[str], fixed: Sequence[Finding], writer: Writer
) -> str:
    listed = [finding for finding in mark.listed if finding.id in still_open]
    leading = [writer.item(finding) for finding in listed if finding.lead]
    return paragraphs(
        marker("review", mark),
        f"### 🌸 {headline(receipt, writer.say)}",
        writer.alert(receipt),
        defuse(mark.summary),
        f"#### {writer.say('Findings without an inline comment')}" if leading else "",
        *leading,
        writer.folded(listed),
        writer.fixed(fixed),
        writer.receipt(receipt),
    )


def _shorter(mark: ReviewMark) -> Iterator[tuple[ReviewMark, int]]:
    """Yield ever shorter marks. Detail goes first, then what merely saves work next time, and never a finding."""

    def cut(finding: Finding, length: int) -> Finding:
        body = shorten(finding.body, length) if length else ""
        return finding.model_copy(update={"body": body, "quote": finding.quote[: 80 + length], "suggestion": None})

    yield mark, 400
    yield mark, 30
    for length in (400, 100, 0):
        listed, revised = (tuple(cut(f, length) for f in findings) for findings in (mark.listed, mark.revised))
        yield (short := mark.model_copy(update={"listed": listed, "revised": revised, "described": {}})), 10
    yield short.model_copy(update={"read": ()}), 3


def check_verdict(receipt: Receipt, settings: Settings, history: History, writer: Writer) -> CheckResult:
    """Build the check run's result. GitHub lets a neutral check pass, so an incomplete review must fail."""
    urls = {old.finding.id: old.url for old in history.earlier}
    for most in (400, 30, 5):
        short = replace(writer, most=most)
        index = short.index(receipt.findings, urls)
        summary = paragraphs(short.alert(receipt), index, short.filtered(receipt), short.receipt(receipt))
        if len(summary.encode()) <= BODY_LIMIT:
            break
    failed = receipt.incomplete or receipt.fails_on(settings.fail_on)
    return CheckResult("failure" if failed else "success", headline(receipt, settings.say), summary)
