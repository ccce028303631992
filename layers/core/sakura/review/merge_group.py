"""Lets a merge queue's commit pass: each pull request in it has had its own check."""

from sakura.project import Project
from sakura.records.runs import Job


async def pass_merge_group(project: Project, job: Job) -> None:
    again = not await project.runs.begin(job)
    if job.head and await project.runs.is_running(job.id):
        say = (await project.trusted()).settings.say
        check_run = await project.github.check_runs.start(job.head, job.id, again=again)
        summary = say("Each pull request in this merge group has had its own review.")
        await project.github.check_runs.complete(check_run, "success", say("Merge group"), summary)
        await project.runs.finish(job.id, "complete")
