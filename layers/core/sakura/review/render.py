"""Findings and receipts as Markdown."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from sakura.records.review import SEVERITIES, Finding, Receipt, Severity, Usage, Waived
from sakura.review.handover import agent_prompt
from sakura.settings import Settings
from sakura.text.lines import shorten
from sakura.text.markdown import code, defuse, fence, inline, markdown_parser, plain
from sakura.text.translation import Speaker

_SIGNS = {"critical": "🔴", "major": "🟠", "minor": "🟡", "suggestion": "🔵"}
_MOST_SOURCES = 3
_HTML = markdown_parser(html=False)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def link(text: str, url: str) -> str:
    return f"[{text}]({quote(url, safe=':/#?=&%')})" if url.startswith(("https://", "http://")) else text


def _details(summary: str, inside: str) -> str:
    return paragraphs(f"<details><summary>{summary}</summary>", inside, "</details>")


def _grade(severity: Severity, say: Speaker) -> str:
    words = {"critical": say("critical"), "major": say("major"), "minor": say("minor"), "suggestion": say("suggestion")}
    return words[severity]


def headline(receipt: Receipt, say: Speaker) -> str:
    """The review's result in one line of plain text. One that did not read everything never says "no findings"."""
    counts = Counter(finding.severity for finding in receipt.findings)
    tally = ", ".join(f"{counts[severity]} {_grade(severity, say)}" for severity in SEVERITIES if counts[severity])
    found = say("Open findings: {tally}", tally=tally) if counts else ""
    waived = say("Waived: {count}", count=len(receipt.waived)) if receipt.waived else ""
    unread = sum(file.status == "unread" for file in receipt.files)
    caveat = {
        "complete": "" if counts else say("No open findings") if receipt.waived else say("No findings"),
        "checks_only": say("No AI review was done: no model is set"),
        "partial": say("Partial review: {unread} of {total} files unread", unread=unread, total=len(receipt.files)),
        "failed": say("The review failed"),
    }[receipt.status]
    nothing_read = receipt.status == "complete" and all(file.status == "skipped" for file in receipt.files)
    return " · ".join(filter(None, [caveat, found, waived, say("nothing was read") if nothing_read else ""]))


@dataclass(frozen=True)
class Writer:
    say: Speaker
    files_url: str = ""
    """Where the head commit's files are shown."""
    entry_urls: Mapping[str, str] = field(default_factory=dict)
    most: int | None = None
    """How long a list of files or warnings may grow."""
    ids: bool = False
    """Whether findings that have no thread are shown with the id that dismisses them."""

    def title(self, finding: Finding) -> str:
        return f"{_SIGNS[finding.severity]} **{_grade(finding.severity, self.say)}** · {inline(finding.title)}"

    def place(self, finding: Finding) -> str:
        text = code(f"{finding.path}:{finding.line}")
        if finding.deleted:
            return self.say("{place}, removed code", place=text)
        return link(text, f"{self.files_url}/{quote(finding.path)}#L{finding.line}-L{finding.end_line}")

    def comment(self, finding: Finding, *, applicable: bool) -> str:
        """The body of an inline comment. `applicable`: it is on exactly the lines that the suggestion replaces."""
        prompt = _details(self.say("Prompt for a coding agent"), fence(agent_prompt([finding], self.say), "text"))
        return paragraphs(self.title(finding), self._explained(finding, "suggestion" if applicable else ""), prompt)

    def handover(self, findings: Sequence[Finding]) -> str:
        """One folded prompt, with which a coding agent can act on all the findings."""
        summary = self.say("Prompt for a coding agent, with all open findings")
        return _details(summary, fence(agent_prompt(findings, self.say), "text")) if findings else ""

    def item(self, finding: Finding) -> str:
        """Render a finding that has no thread, with its code."""
        quoted = fence(finding.quote) if finding.body else ""
        heading = f"{self.title(finding)}\n{self.place(finding)}{self._id(finding)}"
        return paragraphs(heading, quoted, self._explained(finding, ""))

    def folded(self, findings: Sequence[Finding]) -> str:
        """Those of the findings that do not lead, each as one line that opens."""

        def line(f: Finding) -> str:
            # GitHub reads no Markdown in a summary.
            summary = _HTML.renderInline(f"{self.title(f)} · {code(f'{f.path}:{f.line}')}{self._id(f)}")
            inside = paragraphs(self.place(f), fence(f.quote), self._explained(f, "")) if f.body else ""
            return _details(summary, inside)

        lines = [line(finding) for finding in findings if not finding.lead]
        return paragraphs(f"#### {self.say('Also worth a look')}", *lines) if lines else ""

    def index(self, findings: Sequence[Finding], urls: Mapping[str, str]) -> str:
        """One line for each finding, the leading ones apart from the rest."""
        rest = self._lines([finding for finding in findings if not finding.lead], urls)
        heading = f"**{self.say('Also worth a look')}**" if rest else ""
        return paragraphs(self._lines([finding for finding in findings if finding.lead], urls), heading, rest)

    def filtered(self, receipt: Receipt) -> str:
        return _details(self.say("Under min_severity"), self._lines(receipt.filtered, {})) if receipt.filtered else ""

    def fixed(self, findings: Sequence[Finding]) -> str:
        items = self._some([f"~~{inline(finding.title)}~~ · {code(finding.path)}" for finding in findings])
        return paragraphs(f"**{self.say('Fixed')}**", bullets(items)) if findings else ""

    def waived(self, waivers: Sequence[Waived]) -> str:
        """Say which findings maintainers have closed, who did, and why."""
        items = []
        for each in waivers:
            by = plain(each.by)
            act = self.say("dismissed by {by}", by=by) if each.rejects else self.say("resolved by {by}", by=by)
            reason = f": {plain(shorten(each.reason, 200))}" if each.reason else ""
            items.append(f"{self.title(each.finding)} · {code(each.finding.path)} · {link(act, each.url)}{reason}")
        return paragraphs(f"**{self.say('Waived')}**", bullets(self._some(items))) if items else ""

    def alert(self, receipt: Receipt) -> str:
        if not receipt.incomplete:
            return ""
        reasons = list(dict.fromkeys(file.reason or "" for file in receipt.files if file.status == "unread"))
        lines = [
            "[!WARNING]",
            self.say("Not everything was read, so there may be more to find. Run it again to read what was missed."),
            *(f"- {plain(shorten(reason, 500))}" for reason in reasons[:3]),
        ]
        return "\n".join(f"> {line}" for line in lines)

    def receipt(self, receipt: Receipt) -> str:
        say, counts = self.say, Counter[str](file.status for file in receipt.files)
        names = {
            "unread": say("unread"),
            "reviewed": say("reviewed"),
            "unchanged": say("unchanged"),
            "skipped": say("skipped"),
        }
        groups: dict[str, list[str]] = {}
        for file in sorted(receipt.files, key=lambda file: list(names).index(file.status)):
            why = f" ({plain(shorten(file.reason, 300))})" if file.reason else ""
            groups.setdefault(f"**{names[file.status]}**{why}", []).append(code(file.path))
        files = [f"{group}: {', '.join(self._some(paths))}" for group, paths in groups.items()]
        tally = ", ".join(f"{counts[status]} {name}" for status, name in names.items() if status in counts)
        top = " · ".join(filter(None, [say("Receipt"), receipt.head[:7], tally, self._usage(receipt.usage)]))
        return paragraphs(
            bullets(self._some([f"⚠️ {inline(shorten(warning, 500))}" for warning in receipt.warnings])),
            _details(top, bullets([*self._some(files), *self._left_out(receipt)])),
        )

    def _id(self, finding: Finding) -> str:
        return f" · {code(finding.id)}" if self.ids else ""

    def _lines(self, findings: Sequence[Finding], urls: Mapping[str, str]) -> str:
        threads = {id_: f" · {link(self.say('discussion'), url)}" for id_, url in urls.items()}
        return bullets(self._some([f"{self.title(f)} · {self.place(f)}{threads.get(f.id, '')}" for f in findings]))

    def _explained(self, finding: Finding, info: str) -> str:
        suggestion = "" if finding.suggestion is None else fence(finding.suggestion, info)
        if suggestion and not info:
            suggestion = paragraphs(self.say("Suggested instead:"), suggestion)
        return paragraphs(defuse(finding.body), suggestion, self._grounds(finding))

    def _entry(self, name: str) -> str:
        return link(code(name), self.entry_urls.get(name, ""))

    def _grounds(self, finding: Finding) -> str:
        if not finding.memory:
            return ""
        urls = [source for source in finding.sources if source.startswith(("https://", "http://"))][:_MOST_SOURCES]
        entries = self.say("From memory: {entries}", entries=", ".join(map(self._entry, finding.memory)))
        return f"<sub>{' · '.join([entries, *(link(self.say('source'), url) for url in urls)])}</sub>"

    def _usage(self, usage: Usage) -> str:
        used = self.say("model calls: {calls}, tokens: {tokens:,}", calls=usage.model_calls, tokens=usage.tokens)
        used += f", {cache_share(usage, self.say)}" if usage.cached_tokens else ""
        return used if usage.cost_usd is None else f"{used}, ${usage.cost_usd:.4f}"

    def _left_out(self, receipt: Receipt) -> list[str]:
        say, dropped = self.say, receipt.dropped
        causes = {
            say("Dropped, as the quote is not in the file"): dropped.unquoted,
            say("Dropped at the second look"): dropped.refuted,
            say("Merged as duplicates"): dropped.duplicate,
            say("Left out by min_severity or ignore_paths"): dropped.filtered,
        }
        withheld = [
            say("Withheld under {entry}: {title}", entry=self._entry(held.entry), title=inline(held.finding.title))
            + f" · {self.place(held.finding)}"
            for held in receipt.withheld
        ]
        unconfirmed = say("Claimed, but not confirmed, since the second look failed")
        unverified = [f"{unconfirmed}: {inline(f.title)} · {self.place(f)}" for f in receipt.unverified]
        counts = [f"{cause}: {count}" for cause, count in causes.items() if count]
        return [*self._some(unverified), *self._some(withheld), *counts]

    def _some(self, items: list[str]) -> list[str]:
        shown = items[: self.most]
        rest = len(items) - len(shown)
        return [*shown, self.say("and {count} more", count=rest)] if rest else shown


def receipt_markdown(receipt: Receipt, settings: Settings) -> str:
    writer = Writer(settings.say)
    return paragraphs(
        f"## {headline(receipt, settings.say)}",
        writer.alert(receipt),
        defuse(receipt.summary),
        *(writer.item(finding) for finding in receipt.findings if finding.lead),
        writer.folded(receipt.findings),
        writer.fixed(receipt.fixed),
        writer.waived(receipt.waived),
        fence(receipt.graph, "mermaid") if "-->" in receipt.graph else "",
        writer.receipt(receipt),
    )


def cache_share(usage: Usage, say: Speaker) -> str:
    share = usage.cached_tokens / max(usage.input_tokens, usage.cached_tokens)
    return say("{share:.0%} of the input was cached", share=share)
