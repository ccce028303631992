"""Tells which findings name a known fault: those that a model agrees are about it, and near it if it has a place."""

from collections.abc import Sequence

from sakura.agent.loop import Agent, converse
from sakura.agent.session import Session
from sakura.evaluation.cases import Fault, GoldenComment
from sakura.records.review import Finding
from sakura.review.answers import verdicts_on
from sakura.text.prompts import render

JUDGE = Agent("verify", role="main", reasons=True)
NEAR_LINES = 10


def how_matched(faults: Sequence[Fault | GoldenComment], *, by_model: bool) -> list[str]:
    """The report's notes on when a finding counts, for each kind of fault that the cases have."""
    near = f"A finding counts if it is within {NEAR_LINES} lines of a known fault"
    golden = sum(isinstance(fault, GoldenComment) for fault in faults)
    notes = []
    if not faults or golden < len(faults):
        notes.append(
            f"{near}, and the main model judges it to name that fault." if by_model else f"{near}: no model judged it."
        )
    if golden:
        notes.append("A golden comment is found if the main model, given only the texts, judges a finding to name it.")
    return notes


async def naming(session: Session, fault: Fault | GoldenComment, findings: Sequence[Finding]) -> list[Finding]:
    """The findings that name the fault."""
    if isinstance(fault, Fault):
        first, last = min(fault.lines) - NEAR_LINES, max(fault.lines) + NEAR_LINES
        findings = [f for f in findings if f.path == fault.path and f.line <= last and first <= f.end_line]
    if not findings or not session.settings.model:
        return list(findings)
    system = render("sakura.evaluation", "match.jinja")
    prompt = render("sakura.evaluation", "fault.jinja", fault=fault, findings=findings)
    answer = await converse(session, JUDGE, system, prompt, (), verdicts_on(len(findings)))
    kept = {verdict.finding for verdict in answer.verdicts if verdict.keep}
    return [finding for number, finding in enumerate(findings, start=1) if number in kept]
