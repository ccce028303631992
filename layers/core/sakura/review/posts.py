"""What goes to GitHub: inline comments and the check run, each within its size limit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote

from sakura.change.anchors import anchor
from sakura.change.diff import FileDiff
from sakura.memory.entries.entry import Entry
from sakura.records.forge import Conclusion, InlineComment, Pull
from sakura.records.review import Finding, Receipt
from sakura.review.render import Writer, headline, paragraphs
from sakura.review.threads.history import FindingMark, History
from sakura.settings import Settings
from sakura.text.markdown import BODY_LIMIT, marker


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


def check_verdict(receipt: Receipt, settings: Settings, history: History, writer: Writer) -> CheckResult:
    """Build the check run's result. GitHub lets a neutral check pass, so an incomplete review must fail."""
    urls = {old.finding.id: old.url for old in history.earlier}
    for most in (400, 30, 5):
        short = replace(writer, most=most)
        index = short.index(receipt.findings, urls)
        summary = paragraphs(
            short.alert(receipt), index, short.waived(receipt.waived), short.filtered(receipt), short.receipt(receipt)
        )
        if len(summary.encode()) <= BODY_LIMIT:
            break
    failed = receipt.incomplete or receipt.fails_on(settings.fail_on)
    return CheckResult("failure" if failed else "success", headline(receipt, settings.say), summary)
