"""The second look: a call with fresh context that tries to refute a change's findings, and scores the rest."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from math import ceil

from sakura.agent.loop import Agent, PartlyGood, TooLarge, converse
from sakura.errors import ModelFailed
from sakura.graph.symbols import CodeFile, Symbols
from sakura.memory.guides import nearest_guides
from sakura.memory.recall import Recall
from sakura.ports.files import Snapshot
from sakura.records.review import Finding
from sakura.review.answers import Verdict, Verdicts, verdicts_on
from sakura.review.evidence import code_at
from sakura.review.ground import read_sides
from sakura.review.reviewer import Reviewer, diff_reader, prompt_room, system_prompt
from sakura.review.surroundings import lines_around, surroundings
from sakura.text.prompts import render

VERIFIER = Agent("verify", role="main", reasons=True)
MOST_AT_ONCE = 30
"""The verdicts on more findings than this may not fit one answer."""


@dataclass(frozen=True)
class SecondLook:
    reviewer: Reviewer
    """Its instructions and tools are used again, so that a provider can read them from its cache."""
    trusted: Snapshot

    async def judge(self, findings: Sequence[Finding]) -> list[Verdict | ModelFailed]:
        """For each finding, in their order, its verdict or why it has none."""
        calls = ceil(len(findings) / MOST_AT_ONCE)
        groups = batched(findings, ceil(len(findings) / calls)) if findings else ()
        return [verdict for verdicts in await asyncio.gather(*map(self._judge, groups)) for verdict in verdicts]

    async def _judge(self, findings: Sequence[Finding]) -> list[Verdict | ModelFailed]:
        reviewer, plan, numbers = self.reviewer, self.reviewer.plan, range(1, len(findings) + 1)
        prompt = [plan.shared, render("sakura.review", "verify.jinja"), await self._shown(findings)]
        system, tools = system_prompt(plan), [*reviewer.tools, *diff_reader(plan, reviewer.tools).tools]
        try:
            answer = await converse(reviewer.session, VERIFIER, system, prompt, tools, verdicts_on(len(findings)))
        except ModelFailed as failure:
            if isinstance(failure, TooLarge) and len(findings) > 1:
                middle = len(findings) // 2
                return await self._judge(findings[:middle]) + await self._judge(findings[middle:])
            given = _by_number(failure.answer) if isinstance(failure, PartlyGood) else {}
            return [given.get(number, failure) for number in numbers]
        return [_by_number(answer)[number] for number in numbers]

    async def _shown(self, findings: Sequence[Finding]) -> str:
        """The findings, each with its code and its evidence. Code that several share is shown once."""
        plan = self.reviewer.plan
        files = await read_sides(self.reviewer.head, plan.by_path, [finding.path for finding in findings])
        parsed = await Symbols(self.reviewer.head).files(files)
        shown: list[tuple[Finding, str, list[str]]] = []
        for finding in findings:
            path = finding.path
            seen = any(code and _shows(other, finding, parsed.get(path)) for other, code, _ in shown)
            code = "" if seen else surroundings(finding, plan.by_path.get(path), files[path].kept, parsed.get(path))
            unseen = [place for place in finding.evidence if all(place not in other.evidence for other, *_ in shown)]
            evidence = [text for place in unseen if (text := await code_at(place, self.reviewer.tools))]
            shown.append((finding, code, evidence))
        earlier = {old.finding.id for old in plan.history.earlier}
        rules = await self._rules(findings)
        return render("sakura.review", "claims.jinja", context=rules, findings=shown, earlier=earlier)

    async def _rules(self, findings: Sequence[Finding]) -> str:
        """The guides and the entries that apply to the findings' files, those closest to the findings first."""
        plan, paths = self.reviewer.plan, [finding.path for finding in findings]
        most = min(plan.settings.sakura_memory.entries.max_prompt_chars, prompt_room(plan, self.reviewer.tools) // 3)
        about = " ".join(word for finding in findings for word in (*finding.memory, finding.title))
        entries = Recall(plan.entries, max_chars=most).prompt(paths, about)
        return f"{await nearest_guides(self.trusted, plan.settings, paths)}\n\n{entries}"


def _by_number(answer: Verdicts) -> dict[int, Verdict]:
    return {verdict.finding: verdict for verdict in answer.verdicts}


def _shows(one: Finding, other: Finding, file: CodeFile | None) -> bool:
    """Say whether the code around one finding holds most of the code around another, and all of its own lines."""
    shown, wanted = set(lines_around(one, file)), set(lines_around(other, file))
    holds = {other.line, other.end_line} <= shown and len(shown & wanted) >= len(wanted) * 3 // 4
    return holds and (one.path, one.deleted) == (other.path, other.deleted)
