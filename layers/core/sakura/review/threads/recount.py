"""Brings the check run into line with what people did since the review began, with no model call.

Resolving or reopening a thread changes the count of open findings, and closing the pull request ends a running review.
"""

from sakura.project import Project
from sakura.project.finish import end
from sakura.records.runs import Job
from sakura.review.admit import find_publisher, pull_lease
from sakura.review.posts import check_verdict, writer_for
from sakura.review.threads.history import read_history
from sakura.review.threads.identity import ranked
from sakura.text.translation import Speaker


async def recount(project: Project, job: Job) -> None:
    async with pull_lease(project, job):
        publisher = await find_publisher(project, job)
        run = publisher and await project.runs.get(publisher.run)
        if not run:
            return
        pull, receipt = await project.pull_request(job).read(), await project.runs.receipt(run.job.id)
        if pull.state != "open":
            say = Speaker(run.language)
            await end(project, run.job, "superseded", say("The pull request was closed."))
        # A run that has no receipt yet will count for itself when it publishes.
        if pull.state != "open" or not (run.check_run and receipt and receipt.head == pull.head):
            return
        settings = (await project.trusted(pull.default_head))[1].settings
        history = await read_history(pull, project.github.can_write)
        placed = {finding.id: finding for finding in receipt.findings}
        findings = ranked(placed.get(old.finding.id, old.finding) for old in history.open(settings))
        receipt = receipt.model_copy(update={"findings": tuple(findings)})
        verdict = check_verdict(receipt, settings, history, writer_for(pull, settings))
        await project.github.check_runs.complete(run.check_run, *verdict)
