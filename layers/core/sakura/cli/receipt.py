"""A receipt, laid out for a terminal: the findings first, and last the verdict, where the eye comes to rest."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from sakura.cli.finding_view import COLOURS, Beside, finding_view, mention, one_line, prose, severities
from sakura.cli.screen import PINK, visible
from sakura.records.review import SEVERITIES, FileReceipt, Finding, Receipt
from sakura.review.render import cache_share
from sakura.text.phrases import translated
from sakura.text.translation import Speaker

MAX_LISTED = 12
_MARKS = {"unread": ("!", "bold red"), "reviewed": ("✓", "green"), "unchanged": ("=", "dim"), "skipped": ("-", "dim")}


def receipt_view(receipt: Receipt, say: Speaker, *, full: bool = False, ids: bool = False) -> RenderableType:
    """Lay out a receipt. `full`: with the folded findings opened, and those that `min_severity` left out.

    `ids`: with each finding's id and whether it is new, and with the commands that take an id.
    """
    tags = _tags(receipt, say) if ids else {}
    sections: list[Sequence[RenderableType]] = [
        [_title(receipt)],
        [Beside(Text("  "), prose(receipt.summary))] if receipt.summary else [],
        *(list(finding_view(finding, say, tags)) for finding in receipt.findings if finding.lead),
        *_lesser(say("Also worth a look"), [f for f in receipt.findings if not f.lead], say, tags, full=full),
        *_lesser(say("Under min_severity"), receipt.filtered if full else (), say, {}, full=full),
        _section(
            say("Claimed, but not confirmed, since the second look failed"),
            [mention(finding, "?", "yellow") for finding in receipt.unverified],
            say,
        ),
        _section(say("Fixed since the last review"), [mention(f, "✓", "green") for f in receipt.fixed], say),
        _section(
            say("Dismissed"),
            [mention(w.finding, "-", "dim").append(_note(w.by, w.reason), "dim") for w in receipt.waived],
            say,
        ),
        _section(
            say("Withheld, since a maintainer dismissed their kind"),
            [mention(held.finding, "-", "dim").append(_note(held.entry), "dim") for held in receipt.withheld],
            say,
        ),
        _section(say("What this change reaches"), list(_reach(receipt, say)), say),
        list(_files(receipt, say)),
        [
            Beside(Text("! ", "bold yellow"), Text(visible(translated(warning, say.language))), Text("  "))
            for warning in receipt.warnings
        ],
        [_verdict(receipt, say), *(Beside(Text("  "), Text(line, "dim")) for line in _accounts(receipt, say))],
        [Text(_next_steps(receipt, say), "dim")] if ids and receipt.findings else [],
    ]
    return Group(*[part for section in sections if section for part in ("", *section)][1:])


def no_model_notice(say: Speaker) -> Text:
    return Text(say("No AI review was done: no model is set."), "bold yellow")


def model_advice(say: Speaker) -> Text:
    return Text("\n").join(
        [
            Text(say("For an AI review, paste one of these and run the command again."), "bold"),
            Text(),
            Text("  # " + say("A hosted model (for another provider, set OPENAI_BASE_URL too)"), "dim"),
            Text("  export OPENAI_API_KEY=your-key SAKURA_MODEL=gpt-6.1-terra", "cyan"),
            Text("  export ANTHROPIC_API_KEY=your-key SAKURA_MODEL=claude-sonnet-5-5", "cyan"),
            Text(),
            Text("  # " + say("A local model, served by Ollama, with no key"), "dim"),
            Text("  export OPENAI_BASE_URL=http://localhost:11434/v1 SAKURA_MODEL=qwen3-coder", "cyan"),
        ]
    )


def _title(receipt: Receipt) -> Text:
    commits = "..".join(dict.fromkeys(commit[:7] for commit in (receipt.base, receipt.head)))
    return Text.assemble(("✿ Sakura", f"bold {PINK}"), (f"  {commits}", "dim"))


def _tags(receipt: Receipt, say: Speaker) -> dict[str, str]:
    return {
        f.id: f"  {f.id} · {say('still open') if f.id in receipt.still_open else say('new')}" for f in receipt.findings
    }


def _note(*parts: str) -> str:
    return f"  ({one_line(': '.join(filter(None, parts)))})" if any(parts) else ""


def _next_steps(receipt: Receipt, say: Speaker) -> str:
    fix = ["sakura fix [ID]"] if any(finding.suggestion is not None for finding in receipt.findings) else []
    commands = [*fix, "sakura dismiss ID --reason …", "sakura ask --finding ID …"]
    return say("Next: {commands}", commands=" · ".join(commands))


def _lesser(
    heading: str, findings: Sequence[Finding], say: Speaker, tags: Mapping[str, str], *, full: bool
) -> list[list[RenderableType]]:
    """The sections for findings that do not lead: a short list, or each in full."""
    if not findings:
        return []
    if full:
        return [[Text(heading, "bold")], *(list(finding_view(finding, say, tags)) for finding in findings)]
    rows = [
        mention(f, severities(say)[f.severity], COLOURS[f.severity]).append(tags.get(f.id, ""), "dim") for f in findings
    ]
    return [[*_section(heading, rows, say), Text("  " + say("--format full shows them in full"), "dim")]]


def _section(heading: str, rows: Sequence[Text], say: Speaker) -> list[RenderableType]:
    return [Text(heading, "bold"), *_listed(rows, say)] if rows else []


def _listed(rows: Sequence[Text], say: Speaker, limit: int = MAX_LISTED) -> Iterator[RenderableType]:
    if len(rows) > limit + 1:
        rows = [*rows[:limit], Text("… " + say("and {count} more (--json lists all)", count=len(rows) - limit), "dim")]
    return (Beside(Text("  "), row, Text("    ")) for row in rows)


def _reach(receipt: Receipt, say: Speaker) -> Iterator[Text]:
    for path, importers in sorted(receipt.reach.items(), key=lambda item: -len(item[1])):
        if importers:
            more = " " + say("and {count} more", count=len(importers) - 4) if len(importers) > 4 else ""
            yield Text.assemble(
                (one_line(path), "cyan"), (" ← ", "dim"), one_line(", ".join(importers[:4])), (more, "dim")
            )


def _files(receipt: Receipt, say: Speaker) -> Iterator[RenderableType]:
    if receipt.files:
        yield Text(say("Files"), "bold")
    for status in _MARKS:
        rows = [_file(file, say) for file in receipt.files if file.status == status]
        yield from _listed(rows, say, 4 * MAX_LISTED if status == "unread" else MAX_LISTED)


def _file(file: FileReceipt, say: Speaker) -> Text:
    reason = f": {translated(file.reason, say.language)}" if file.reason else ""
    why = "" if file.status == "reviewed" else _statuses(say)[file.status] + reason
    style = "red" if file.status == "unread" else "dim"
    return Text.assemble(_MARKS[file.status], " ", one_line(file.path), "  ", (one_line(why), style))


def _verdict(receipt: Receipt, say: Speaker) -> Text:
    counts = Counter(finding.severity for finding in receipt.findings)
    found = Text(", ").join(Text(f"{counts[s]} {severities(say)[s]}", COLOURS[s]) for s in SEVERITIES if counts[s])
    nothing_read = all(file.status == "skipped" for file in receipt.files)
    sign, style = ("•", "bold") if nothing_read else ("✓", "bold" if counts else "bold green")
    verdict = {
        "complete": Text(f"{sign} {say('Review complete')}", style),
        "checks_only": Text("• " + say("Checks only"), "bold"),
        "partial": Text("! " + say("Review partial: it is not a clean bill of health"), "bold yellow"),
        "failed": Text("✗ " + say("Review failed: the change was not reviewed"), "bold red"),
    }[receipt.status]
    # Silence means nothing when part of the change went unread.
    if not counts and not receipt.incomplete:
        clean = say("no findings") if receipt.status == "complete" else say("no check failed")
        if nothing_read:
            clean = say("nothing was read")
        found = Text(clean if receipt.files else say("nothing has changed"))
    return Text(" · ").join(part for part in (verdict, found) if part)


def _accounts(receipt: Receipt, say: Speaker) -> Iterator[str]:
    counts = Counter[str](file.status for file in receipt.files)
    if counts:
        tally = ", ".join(f"{counts[status]:,} {word}" for status, word in _statuses(say).items() if counts[status])
        yield say("Files: {tally}", tally=tally)
    dropped = receipt.dropped
    causes = {
        say("quoting code that is not there"): dropped.unquoted,
        say("refuted on a second look"): dropped.refuted,
        say("said twice"): dropped.duplicate,
        say("under min_severity or in ignore_paths"): dropped.filtered,
    }
    if any(causes.values()):
        yield say("Findings dropped: {tally}", tally=", ".join(f"{n} {cause}" for cause, n in causes.items() if n))
    if (usage := receipt.usage).model_calls:
        cost = "" if usage.cost_usd is None else f" · ${usage.cost_usd:,.4f}"
        counted = {"read": usage.input_tokens, "cached": usage.cached_tokens, "written": usage.output_tokens}
        tokens = say("tokens: {read:,} in ({cached:,} cached), {written:,} out", **counted)
        tokens += f" · {cache_share(usage, say)}" if usage.cached_tokens else ""
        yield say("Model calls: {count:,}", count=usage.model_calls) + f" · {tokens}{cost}"


def _statuses(say: Speaker) -> dict[str, str]:
    return {
        "reviewed": say("reviewed"),
        "unchanged": say("unchanged"),
        "skipped": say("skipped"),
        "unread": say("unread"),
    }
