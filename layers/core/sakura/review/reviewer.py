"""Has the model read one batch, in smaller parts if it must, and accounts for what it did not read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sakura.agent.diffs import DiffReader
from sakura.agent.loop import Agent, PartlyGood, TooLarge, converse, room
from sakura.agent.session import Session
from sakura.agent.tools import Finish, Tool, ToolError
from sakura.change.render import render_diff
from sakura.errors import ModelFailed
from sakura.model.tokens import estimate
from sakura.ports.files import Snapshot
from sakura.review.answers import SUBMIT_REVIEW, SUBMIT_VERDICTS, Claim, Submitted
from sakura.review.batches import halves
from sakura.review.examine import examine
from sakura.review.ground import misquoted
from sakura.review.plan import Batch, Plan, Reading
from sakura.review.threads.rechecks import recalled
from sakura.text.prompts import instructions, render

REVIEWER = Agent("review", role="main", reasons=True)
MOST_PAGE_TOKENS = 12_000


def prompt_room(plan: Plan, tools: Sequence[Tool]) -> int:
    """The tokens that are left for a batch's prompt, after the instructions and the tools."""
    offered = _offered(plan, tools, diff_reader(plan, tools))
    return max(room(plan.settings, REVIEWER, system_prompt(plan), offered, _finish(plan)) - estimate(_task(plan)), 0)


def system_prompt(plan: Plan) -> str:
    """What the review and the triage are both told first, so that a provider can cache it."""
    return instructions("sakura.review", "system.jinja", plan.settings.output_language)


def diff_reader(plan: Plan, tools: Sequence[Tool]) -> DiffReader:
    page = (room(plan.settings, REVIEWER, system_prompt(plan), tools) - estimate(_task(plan))) // 6
    return DiffReader(plan.diffs, min(page, MOST_PAGE_TOKENS))


def _has_tools(plan: Plan) -> bool:
    return plan.settings.review_effort != "quick"


def _offered(plan: Plan, tools: Sequence[Tool], reader: DiffReader) -> list[Tool]:
    return [*tools, *reader.tools] if _has_tools(plan) else []


def _finish(plan: Plan) -> Finish[Submitted]:
    return replace(SUBMIT_REVIEW, siblings=(SUBMIT_VERDICTS,) if plan.settings.second_look else ())


def _task(plan: Plan) -> str:
    return render("sakura.review", "review.jinja", tools=_has_tools(plan), scored=not plan.settings.second_look)


@dataclass(frozen=True)
class Reviewer:
    session: Session
    plan: Plan
    head: Snapshot
    tools: Sequence[Tool]

    async def read(self, batch: Batch) -> Reading:
        """Review a batch. A model's failure is not raised: it leaves the files unread, with the reason."""
        claims, reading = await self._review(batch)
        if not claims and batch.paths and len(reading.unread) == len(batch.paths):
            return reading + Reading(undecided=tuple(finding.id for finding in batch.rechecks))
        if self.plan.settings.review_effort == "deep":
            more, again = await self._review(batch, render("sakura.review", "again.jinja", claims=claims))
            say, reasons = self.plan.settings.say, dict.fromkeys(again.unread.values())
            warnings = tuple(say("The second round of reading is not whole: {why}", why=why) for why in reasons)
            claims, reading = claims + more, reading + Reading(warnings=warnings)
        return reading + await examine(self.plan, self.head, batch, claims)

    async def _review(self, batch: Batch, closing: str = "") -> tuple[list[Claim], Reading]:
        """`closing` ends the prompt."""
        if not batch.paths:
            return [], Reading()
        try:
            return await self._ask(batch, closing)
        except ModelFailed as failure:
            if not (smaller := halves(batch) if isinstance(failure, TooLarge) else []):
                return [], Reading.failed(batch.paths, (), str(failure))
        (claims, reading), (more_claims, more) = [await self._review(half, closing) for half in smaller]
        return claims + more_claims, reading + more

    async def _ask(self, batch: Batch, closing: str) -> tuple[list[Claim], Reading]:
        plan, reader, reminded = self.plan, diff_reader(self.plan, self.tools), set[str]()

        def unopened() -> list[str]:
            opened = reader.read_in_full()
            return [path for path in batch.listed if path not in opened]

        async def remind(answer: Submitted) -> None:
            """Send an answer back once for files that it left unopened, and once for quotes that are nowhere."""
            if not _has_tools(plan):
                return
            if "files" not in reminded and (paths := unopened()):
                reminded.add("files")
                raise ToolError(f"First read every page of these with get_file_diff, then submit again: {paths[:20]}")
            if "quotes" not in reminded and (lost := await misquoted(answer.findings, self.head, plan.by_path)):
                reminded.add("quotes")
                places = [f"{claim.path}:{claim.line}" for claim in lost[:20]]
                raise ToolError(
                    f"The quote is not in the file for {places}. Mend path and quote, and submit ALL again."
                )

        prompt = [plan.shared, _task(plan), self._shown(batch), closing]
        tools, finish = _offered(plan, self.tools, reader), replace(_finish(plan), check=remind)
        unread: dict[str, str] = {}
        try:
            answer = await converse(self.session, REVIEWER, system_prompt(plan), prompt, tools, finish)
        except PartlyGood as failure:
            # One malformed finding must not lose the others, and must not pass unnoticed either.
            answer = failure.answer
            unread = dict.fromkeys(batch.paths, str(failure)) if failure.dropped else {}
        left_out = plan.settings.say("it fits in no batch (max_review_batches), and the model did not open it")
        unread |= dict.fromkeys(unopened(), left_out)
        return answer.findings, Reading(summaries=(answer.summary.strip(),), unread=unread)

    def _shown(self, batch: Batch) -> str:
        plan, paths = self.plan, set(batch.paths)
        return render(
            "sakura.review",
            "batch.jinja",
            context=batch.context,
            related=batch.related,
            earlier=recalled(plan, paths),
            diffs=[render_diff(piece) for piece in batch.pieces],
            listed=[plan.by_path[path] for path in batch.listed if _has_tools(plan)],
            partial=len(plan.batches) > 1 or len(paths) < len(plan.diffs),
            tools=_has_tools(plan),
        )
