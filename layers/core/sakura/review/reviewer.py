"""Has the model read one batch, in smaller parts if it must, and accounts for what it did not read."""

from collections.abc import Sequence
from dataclasses import dataclass

from sakura.agent.diffs import DiffReader
from sakura.agent.loop import PartlyGood, TooLarge, converse, room
from sakura.agent.session import Session
from sakura.agent.tools import Finish, Tool, ToolError
from sakura.change.render import render_diff
from sakura.errors import ModelFailed
from sakura.ports.files import Snapshot
from sakura.review.answers import Claim, Submitted
from sakura.review.batches import halves
from sakura.review.examine import Examiner
from sakura.review.plan import Batch, Plan, Reading
from sakura.text.prompts import instructions, render

MOST_PAGE_TOKENS = 12_000
_SUBMIT = "submit_review", "End the review, with all its findings or none."


def prompt_room(plan: Plan, tools: Sequence[Tool]) -> int:
    """The tokens that are left for a batch's prompt, after the instructions and the tools."""
    tools = [*tools, *_diff_reader(plan, tools).tools]
    return room(plan.settings, "review", _system(plan), tools, Finish(*_SUBMIT, Submitted))


def _system(plan: Plan) -> str:
    return instructions("sakura.review", "review.jinja", plan.settings.output_language)


def _diff_reader(plan: Plan, tools: Sequence[Tool]) -> DiffReader:
    page = room(plan.settings, "review", _system(plan), tools) // 6
    return DiffReader(plan.diffs, min(page, MOST_PAGE_TOKENS))


@dataclass(frozen=True)
class Reviewer:
    session: Session
    plan: Plan
    head: Snapshot
    tools: Sequence[Tool]

    async def read(self, batch: Batch) -> Reading:
        """Review and verify a batch. A model's failure is not raised: it leaves the files unread, with the reason."""
        claims, reading = await self._review(batch)
        if not claims and batch.paths and len(reading.unread) == len(batch.paths):
            return reading + Reading(undecided=tuple(finding.id for finding in batch.rechecks))
        examiner = Examiner(
            self.session, self.plan, self.head, [*self.tools, *_diff_reader(self.plan, self.tools).tools]
        )
        return reading + await examiner.examine(claims, batch)

    async def _review(self, batch: Batch) -> tuple[list[Claim], Reading]:
        if not batch.paths:
            return [], Reading()
        try:
            return await self._ask(batch)
        except ModelFailed as failure:
            if not (smaller := halves(batch) if isinstance(failure, TooLarge) else []):
                return [], Reading.failed(batch.paths, (), str(failure))
        (claims, reading), (more_claims, more) = [await self._review(half) for half in smaller]
        return claims + more_claims, reading + more

    async def _ask(self, batch: Batch) -> tuple[list[Claim], Reading]:
        plan, say, reader = self.plan, self.plan.settings.say, _diff_reader(self.plan, self.tools)
        reminded = False

        def unopened() -> list[str]:
            opened = reader.read_in_full()
            return [path for path in batch.listed if path not in opened]

        async def all_opened(_: Submitted) -> None:
            nonlocal reminded
            if not reminded and (paths := unopened()):
                reminded = True
                raise ToolError(f"First read every page of these with get_file_diff, then submit again: {paths[:20]}")

        paths, edited = set(batch.paths), [old.finding for old in plan.history.open(plan.settings) if old.gone]
        prompt = render(
            "sakura.review",
            "batch.jinja",
            context=batch.context,
            earlier=[f for f in edited if f.path in paths or f.path not in self.head.files],
            diffs=[render_diff(piece) for piece in batch.pieces],
            listed=[plan.by_path[path] for path in batch.listed],
            partial=len(plan.batches) > 1 or len(paths) < len(plan.diffs),
        )
        tools, finish = [*self.tools, *reader.tools], Finish(*_SUBMIT, Submitted, all_opened)
        unread: dict[str, str] = {}
        try:
            answer = await converse(self.session, "review", _system(plan), [plan.shared, prompt], tools, finish)
        except PartlyGood as failure:
            # One malformed finding must not lose the others, and must not pass unnoticed either.
            answer = failure.answer
            unread = dict.fromkeys(paths, str(failure)) if failure.dropped else {}
        left_out = say("it fits in no batch (max_review_batches), and the model did not open it")
        unread |= dict.fromkeys(unopened(), left_out)
        return answer.findings, Reading(summaries=(answer.summary.strip(),), unread=unread)
