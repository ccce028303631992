"""The last step of a review: say what is new, once, and complete the check run."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sakura.change.readable import readable
from sakura.errors import Refused, Superseded
from sakura.graph.mermaid import draw
from sakura.ports.files import Snapshot
from sakura.project import Project
from sakura.project.comments import respond
from sakura.project.finish import end
from sakura.records.forge import Pull
from sakura.records.review import Finding, Receipt
from sakura.records.runs import Job
from sakura.review.admit import ensure_current, pull_lease
from sakura.review.body import ReviewBody
from sakura.review.ground import read_sides
from sakura.review.plan import Plan
from sakura.review.posts import check_verdict, inline_comments, writer_for
from sakura.review.receipt import MOST_NEW_FINDINGS, ReviewResult, conclude
from sakura.review.render import headline
from sakura.review.saved import find_described, load_plan
from sakura.review.threads.following import follow
from sakura.review.threads.history import History, ReviewMark, read_history
from sakura.review.threads.outcomes import note_outcomes, read_receptions
from sakura.review.threads.standings import copies
from sakura.review.threads.upkeep import Upkeep
from sakura.review.triage import whole_reading


async def publish(project: Project, job: Job) -> None:
    """Post the review and end the run. Safe to repeat: what GitHub already shows is not posted twice."""
    if not await project.runs.is_running(job.id):
        return
    plan = await load_plan(project, job.id)
    if job.quiet:
        await finish_run(project, job, plan, await unpublished_receipt(project, job, plan))
        return
    project.progress("Publishing")
    async with pull_lease(project, job):
        if not await project.runs.is_running(job.id):
            return
        pull = await project.pull_request(job).read()
        try:
            ensure_current(pull, plan.head, plan.base_ref, plan.settings)
        except Superseded as why:
            await end(project, job, "superseded", str(why))
            return
        await finish_run(project, job, plan, await _post(project, job, plan, pull))


async def unpublished_receipt(project: Project, job: Job, plan: Plan) -> Receipt:
    return (await conclude_run(project, job, plan, plan.history)).receipt


async def conclude_run(project: Project, job: Job, plan: Plan, history: History) -> ReviewResult:
    say = plan.settings.say
    reading = await whole_reading(project, job.id, plan)
    paths = {finding.path for finding in (*plan.hits, *reading.findings)}
    files = await read_sides(await _head(project, plan), plan.by_path, paths) if paths else {}
    conclusion = conclude(plan, reading, history, files, most_new=None if job.quiet else MOST_NEW_FINDINGS)

    run, described = await project.runs.need(job.id), await find_described(project, job.id)
    warnings = [*conclusion.receipt.warnings, *(block.problem for block in described.values() if block.problem)]
    if not job.quiet and not run.check_run:
        warnings.append(say("This token cannot create check runs, so the receipt is in the review's body alone."))
    links = described["depgraph"].links if "depgraph" in described else ()
    update = {
        "usage": run.usage,
        "warnings": tuple(warnings),
        "graph": draw(plan.graph, plan.settings, links).mermaid,
    }
    if job.quiet and "summary" in described and described["summary"].text:
        update["summary"] = described["summary"].text
    return replace(conclusion, receipt=conclusion.receipt.model_copy(update=update))


async def _head(project: Project, plan: Plan) -> Snapshot:
    return readable(await project.repository.snapshot(plan.revision, whole=True), plan.settings)


async def _post(project: Project, job: Job, plan: Plan, pull: Pull) -> Receipt:
    history = await read_history(pull, project.github.can_write, plan.history.mark.judgements)
    history = history.masked(plan.settings)
    if history.earlier:
        history = await follow(history, await _head(project, plan), plan.by_path)
    reviews, say = project.github.reviews(pull.number), plan.settings.say
    writer = writer_for(pull, plan.settings, plan.entries)
    # A try that got as far as posting the review has decided what this run says.
    key = f"runs/{job.id}/posted.json"
    receipt = await project.store.load(key, Receipt) if history.mark.run == job.id else None
    if receipt is None:
        conclusion = await conclude_run(project, job, plan, history)
        await project.store.save(key, receipt := conclusion.receipt)
        back = await Upkeep(reviews, pull, history, receipt, say).reopen_returned()
        update = {
            "run": job.id,
            "described": await find_described(project, job.id),
            "back": (*history.mark.back, *back),
        }
        if job.asked and job.comment and history.review and not conclusion.new:  # no new review will show the result
            news = "" if receipt.incomplete else say("Nothing new as of {commit}.", commit=plan.head[:7])
            await respond(project, job, f"{news} {headline(receipt, say)}".strip(), failed=receipt.incomplete)
        body = ReviewBody(reviews, pull, history, receipt, writer)
        await _post_review(body, plan, conclusion.mark.model_copy(update=update), conclusion.new)
    await Upkeep(reviews, pull, history, receipt, say).resolve_fixed()
    await note_outcomes(project, pull.number, await read_receptions(pull, history, receipt, project.github.can_write))
    if check_run := (await project.runs.need(job.id)).check_run:
        await project.github.check_runs.complete(check_run, *check_verdict(receipt, plan.settings, history, writer))
    return receipt


async def _post_review(body: ReviewBody, plan: Plan, mark: ReviewMark, new: Sequence[Finding]) -> None:
    """Post a review with the new findings, or else bring our newest one up to date."""
    history = body.history
    # A finding whose comment was deleted is shown in the body, where it can still be seen and dismissed.
    still_open = {finding.id for finding in body.receipt.findings}
    lost = [old.finding for old in history.earlier if old.lost and old.finding.id in still_open]

    def holding(listed: Iterable[Finding], threaded: Iterable[Finding]) -> ReviewMark:
        return mark.model_copy(update={"listed": tuple(listed), "threaded": copies([*threaded, *history.uncopied])})

    newest = next((review for review in body.pull.reviews if review.id == history.review), None)
    # A thumbs-down on a review closes what its body holds, so nothing may be added to such a one.
    if newest and not new and not (lost and any(reaction.content == "-1" for reaction in newest.reactions)):
        await body.update(holding([*mark.listed, *lost], history.mark.threaded))
        return
    comments = inline_comments(new, plan.by_path, plan.settings.max_inline_comments, body.writer)
    listed, threaded = [f for f in new if f.id not in comments], [f for f in new if f.id in comments]
    try:
        await body.post(holding([*listed, *lost], threaded), list(comments.values()))
    except Refused:
        if not comments:
            raise
        # GitHub does not say which anchor it refused.
        await body.post(holding([*new, *lost], []), [])


async def finish_run(project: Project, job: Job, plan: Plan, receipt: Receipt) -> None:
    await project.runs.keep_receipt(job.id, receipt)
    instructive = receipt.usage.model_calls and receipt.status != "failed"
    if instructive and project.follow_up and plan.settings.sakura_memory.enabled:
        await project.follow_up(job.then("reflect", head=plan.head))
    reasons = (file.reason for file in receipt.files if file.status == "unread")
    await project.runs.finish(job.id, receipt.status, next(reasons, None) or "")
