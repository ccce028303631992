"""The step after the batches: all their findings get one second look, and its verdicts are applied."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from sakura.errors import ModelFailed, Superseded
from sakura.project import Project
from sakura.records.review import Dropped, Finding, at_least
from sakura.records.runs import Job
from sakura.review.answers import Verdict
from sakura.review.examine import raise_or_withhold
from sakura.review.ground import MAX_BODY, MAX_TITLE
from sakura.review.plan import Batch, Plan, Reading
from sakura.review.ranking import scored
from sakura.review.read import open_reviewer
from sakura.review.saved import find_reading, find_triaged, keep_triaged, load_plan
from sakura.review.threads.identity import merged
from sakura.review.verify import SecondLook
from sakura.text.lines import shorten


async def triage(project: Project, job: Job) -> None:
    """Judge what the batches found, and keep the result. With nothing to judge, no model is called."""
    if not await project.runs.is_running(job.id) or await find_triaged(project, job.id):
        return
    plan = await load_plan(project, job.id)
    pending = await Pending.load(project, job.id, plan)
    if not pending.findings:
        return
    project.progress("Checking the findings")
    warnings: list[str] = []
    with suppress(Superseded):  # the run that took this one's place has ended it
        async with open_reviewer(project, job, plan, warnings) as reviewer:
            trusted = await project.trusted_files(plan.trusted, plan.settings)
            verdicts = await SecondLook(reviewer, trusted).judge(pending.findings)
        await keep_triaged(project, job.id, pending.settled(verdicts) + Reading(warnings=tuple(warnings)))


async def whole_reading(project: Project, run: str, plan: Plan) -> Reading:
    """What came of all batches and the triage. What a step that never finished should have covered is unread."""
    if triaged := await find_triaged(project, run):
        return triaged
    pending = await Pending.load(project, run, plan)
    return pending.settled([ModelFailed(plan.settings.say("the triage did not finish"))] * len(pending.findings))


@dataclass(frozen=True)
class Pending:
    """What the batches leave for the triage."""

    plan: Plan
    reading: Reading
    """The sum of theirs."""
    batch_of: Mapping[Finding, Batch]
    """Each finding that needs a verdict, with the batch that it came from."""

    @classmethod
    async def load(cls, project: Project, run: str, plan: Plan) -> Self:
        total, found_in = Reading(), dict[Finding, Batch]()
        for index, batch in enumerate(plan.batches):
            lost = Reading.failed(batch.paths, batch.rechecks, plan.settings.say("its batch did not finish"))
            reading = await find_reading(project, run, index) or lost
            total += reading
            found_in |= dict.fromkeys(reading.candidates, batch)
        batch_of = {finding: found_in[finding] for finding in merged(total.candidates)}
        total += Reading(dropped=Dropped(duplicate=len(total.candidates) - len(batch_of)))
        covered = {*total.undecided, *(finding.id for finding in (*batch_of, *total.findings))}
        batch_of |= {old: batch for batch in plan.batches for old in batch.rechecks if old.id not in covered}
        return cls(plan, total, batch_of)

    @property
    def findings(self) -> list[Finding]:
        """Earlier ones first, so that none is refuted as the duplicate of a new one; then by their place."""
        return sorted(self.batch_of, key=lambda finding: (not finding.id, finding.path, finding.line))

    def settled(self, verdicts: Sequence[Verdict | ModelFailed]) -> Reading:
        """The batches' reading, with a verdict applied to each of `findings`."""
        pairs = zip(self.findings, verdicts, strict=True)
        return sum((self._settled(finding, verdict) for finding, verdict in pairs), self.reading)

    def _settled(self, finding: Finding, verdict: Verdict | ModelFailed) -> Reading:
        if isinstance(verdict, ModelFailed):
            return self._unverified(finding, str(verdict))
        claimed = finding in self.reading.candidates
        if not verdict.keep:
            # A verdict clears an earlier finding only where the code has changed since.
            rechecked = any(old.id == finding.id for batch in self.plan.batches for old in batch.rechecks)
            return Reading(cleared=(finding.id,) if rechecked else (), dropped=Dropped(refuted=claimed))
        if not claimed:
            return Reading()
        finding = scored(_corrected(finding, verdict), verdict.evident, verdict.harm, breaks_rule=verdict.rule)
        if not at_least(finding.severity, self.plan.settings.min_severity):
            return Reading(filtered=(finding,), dropped=Dropped(filtered=1))
        return raise_or_withhold(self.plan, finding, verdict.withhold or "")

    def _unverified(self, finding: Finding, why: str) -> Reading:
        """It is listed but not raised, and what gave rise to it counts as unread, so that the next run looks again."""
        say, batch = self.plan.settings.say, self.batch_of[finding]
        reason = say("a finding could not be given its second look: {why}", why=why)
        paths = [finding.path] if finding.path in batch.paths else batch.paths
        if finding.id:
            return Reading.failed(paths, [finding], reason)
        return Reading.failed(paths, [], reason) + Reading(unverified=(finding,))


def _corrected(finding: Finding, verdict: Verdict) -> Finding:
    """The finding in the triage's words, unless people have seen it already or a check of theirs worded it."""
    if finding.id or finding.origin != "model":
        return finding
    update = {
        "severity": verdict.severity or finding.severity,
        "title": shorten(" ".join(verdict.title.split()), MAX_TITLE) or finding.title,
        "body": shorten(verdict.body.strip(), MAX_BODY) or finding.body,
    }
    return finding.model_copy(update=update)
