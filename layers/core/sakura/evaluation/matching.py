"""Tells which findings name a known fault: those that are near it, and that a model agrees are about it."""

from collections.abc import Sequence

from sakura.agent.loop import converse
from sakura.agent.session import Session
from sakura.evaluation.cases import Fault
from sakura.records.review import Finding
from sakura.review.answers import verdicts_on
from sakura.text.prompts import render

NEAR_LINES = 10


def how_matched(*, by_model: bool) -> str:
    near = f"A finding counts if it is within {NEAR_LINES} lines of a known fault"
    return f"{near}, and the main model judges it to name that fault." if by_model else f"{near}: no model judged it."


async def naming(session: Session, fault: Fault, findings: Sequence[Finding]) -> list[Finding]:
    first, last = min(fault.lines) - NEAR_LINES, max(fault.lines) + NEAR_LINES
    near = [f for f in findings if f.path == fault.path and f.line <= last and first <= f.end_line]
    if not near or not session.settings.model:
        return near
    system = render("sakura.evaluation", "match.jinja")
    prompt = render("sakura.evaluation", "fault.jinja", fault=fault, findings=near)
    answer = await converse(session, "verify", system, prompt, (), verdicts_on(len(near)))
    kept = {verdict.finding for verdict in answer.verdicts if verdict.keep}
    return [finding for number, finding in enumerate(near, start=1) if number in kept]
