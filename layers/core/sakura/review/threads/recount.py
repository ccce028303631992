"""Brings the check run, the review's body and the outcomes into line with what people did, with no model call.

Dismissing, resolving or reopening changes the count of open findings. Closing the pull request ends a running review.
"""

from sakura.project import Project
from sakura.project.finish import end
from sakura.records.forge import Pull
from sakura.records.review import Receipt
from sakura.records.runs import Job, Run
from sakura.review.admit import find_publisher, pull_lease
from sakura.review.body import ReviewBody
from sakura.review.posts import check_verdict, writer_for
from sakura.review.ranking import in_rank_order
from sakura.review.saved import find_plan
from sakura.review.threads.history import History, ReviewMark, read_history
from sakura.review.threads.outcomes import note_outcomes, read_receptions
from sakura.review.threads.standings import waived
from sakura.text.translation import Speaker


async def recount(project: Project, job: Job) -> None:
    async with pull_lease(project, job):
        publisher = await find_publisher(project, job)
        run = publisher and await project.runs.get(publisher.run)
        if not run:
            return
        pull, receipt = await project.pull_request(job).read(), await project.runs.receipt(run.job.id)
        if pull.state != "open":
            await end(project, run.job, "superseded", Speaker(run.language)("The pull request was closed."))
        elif receipt and receipt.head == pull.head:  # a run that has no receipt yet counts for itself when it publishes
            await _recount(project, run, pull, receipt)


async def _recount(project: Project, run: Run, pull: Pull, receipt: Receipt) -> None:
    settings, plan = (await project.trusted(pull.default_head)).settings, await find_plan(project, run.job.id)
    history = (await read_history(pull, project.github.can_write)).masked(settings)
    placed = {finding.id: finding for finding in receipt.findings}
    findings = in_rank_order(placed.get(old.finding.id, old.finding) for old in history.open(settings))
    update = {"findings": tuple(findings), "waived": waived(history, settings, history.mark.fixed)}
    receipt = receipt.model_copy(update=update)
    writer = writer_for(pull, settings, plan.entries if plan else ())
    if run.check_run:
        await project.github.check_runs.complete(run.check_run, *check_verdict(receipt, settings, history, writer))
    if history.review:
        body = ReviewBody(project.github.reviews(pull.number), pull, history, receipt, writer)
        await body.update(_with_waivers(history))
    await project.runs.keep_receipt(run.job.id, receipt)
    await note_outcomes(project, pull.number, await read_receptions(pull, history, receipt, project.github.can_write))


def _with_waivers(history: History) -> ReviewMark:
    """Return the newest mark with each thread's waiver, which then outlasts the thread."""
    waivers = {old.finding.id: old.waiver for old in history.earlier if old.threaded}
    standings = {
        id_: standing.model_copy(update={"waiver": waivers.get(id_, standing.waiver)})
        for id_, standing in history.mark.standings.items()
    }
    return history.mark.model_copy(update={"standings": standings})
