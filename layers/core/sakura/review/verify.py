"""A second call, with fresh context and the same tools, tries to refute each finding."""

from collections.abc import Mapping, Sequence

from sakura.agent.loop import PartlyGood, TooLarge, converse
from sakura.agent.session import Session
from sakura.agent.tools import Tool
from sakura.errors import ModelFailed
from sakura.records.review import Finding
from sakura.review.answers import Verdict, Verdicts, verdicts_on
from sakura.review.ground import Sides
from sakura.review.plan import Plan
from sakura.review.surroundings import CONTEXT_LINES, surroundings
from sakura.text.prompts import instructions, render


async def second_look(
    session: Session,
    plan: Plan,
    context: str,
    tools: Sequence[Tool],
    findings: Sequence[Finding],
    files: Mapping[str, Sides],
) -> list[Verdict | ModelFailed]:
    """For each finding, in their order, its verdict or why it has none."""
    if not findings:
        return []
    system = instructions("sakura.review", "verify.jinja", plan.settings.output_language)
    shown: list[tuple[Finding, str]] = []
    for finding in findings:
        seen = any(code and _are_neighbours(finding, other) for other, code in shown)
        code = "" if seen else surroundings(finding, plan.by_path.get(finding.path), files[finding.path].kept)
        shown.append((finding, code))
    earlier = {old.finding.id for old in plan.history.earlier}
    prompt = render("sakura.review", "claims.jinja", context=context, findings=shown, earlier=earlier)
    try:
        answer = await converse(session, "verify", system, [plan.shared, prompt], tools, verdicts_on(len(findings)))
    except ModelFailed as failure:
        if isinstance(failure, TooLarge) and len(findings) > 1:
            middle = len(findings) // 2
            halves = (findings[:middle], findings[middle:])
            return [v for half in halves for v in await second_look(session, plan, context, tools, half, files)]
        given = _by_number(failure.answer) if isinstance(failure, PartlyGood) else {}
        return [given.get(number, failure) for number in range(1, len(findings) + 1)]
    return [_by_number(answer)[number] for number in range(1, len(findings) + 1)]


def _by_number(answer: Verdicts) -> dict[int, Verdict]:
    return {verdict.finding: verdict for verdict in answer.verdicts}


def _are_neighbours(one: Finding, other: Finding) -> bool:
    near = max(abs(one.line - other.line), abs(one.end_line - other.end_line)) <= CONTEXT_LINES // 2
    return near and (one.path, one.deleted) == (other.path, other.deleted)
