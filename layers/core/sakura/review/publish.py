"""The last step of a review: say what is new, once, and complete the check run."""

from contextlib import suppress
from dataclasses import replace

from sakura.change.readable import readable
from sakura.errors import Denied, Refused, Superseded
from sakura.graph.mermaid import draw
from sakura.project import Project
from sakura.project.finish import end
from sakura.records.forge import Pull
from sakura.records.review import Receipt
from sakura.records.runs import Job
from sakura.review.admit import ensure_current, pull_lease
from sakura.review.plan import Plan
from sakura.review.posts import check_verdict, inline_comments, review_body, writer_for
from sakura.review.receipt import ReviewResult, conclude
from sakura.review.render import paragraphs
from sakura.review.saved import find_described, load_plan
from sakura.review.threads.following import follow
from sakura.review.threads.history import History, ReplyMark, ReviewMark, finding_of, has_reply, read_history
from sakura.review.threads.outcomes import note_outcomes, read_receptions
from sakura.review.triage import whole_reading
from sakura.text.markdown import marker


async def publish(project: Project, job: Job) -> None:
    """Post the review and end the run. Safe to repeat: what GitHub already shows is not posted twice."""
    if not await project.runs.is_running(job.id):
        return
    plan = await load_plan(project, job.id)
    if job.quiet:
        await _finish(project, job, plan, await unpublished_receipt(project, job, plan))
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
        await _finish(project, job, plan, await _post(project, job, plan, pull))


async def unpublished_receipt(project: Project, job: Job, plan: Plan) -> Receipt:
    return (await _conclude(project, job, plan, plan.history)).receipt


async def _conclude(project: Project, job: Job, plan: Plan, history: History) -> ReviewResult:
    say = plan.settings.say
    conclusion = conclude(plan, await whole_reading(project, job.id, plan), history)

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


async def _post(project: Project, job: Job, plan: Plan, pull: Pull) -> Receipt:
    history = await read_history(pull, project.github.can_write)
    if history.earlier:
        head = readable(await project.repository.snapshot(plan.revision, whole=True), plan.settings)
        history = await follow(history, head, plan.by_path)
    # A try that got as far as posting the review has decided what this run says.
    key = f"runs/{job.id}/posted.json"
    receipt = await project.store.load(key, Receipt) if history.mark.run == job.id else None
    if receipt is None:
        conclusion = await _conclude(project, job, plan, history)
        await project.store.save(key, receipt := conclusion.receipt)
        await _post_review(project, job, plan, pull, history, conclusion)
    await _say_fixed(project, plan, pull, history, receipt)
    await note_outcomes(project, pull.number, await read_receptions(pull, history, receipt, project.github.can_write))
    if check_run := (await project.runs.need(job.id)).check_run:
        verdict = check_verdict(receipt, plan.settings, history, writer_for(pull, plan.settings, plan.entries))
        await project.github.check_runs.complete(check_run, *verdict)
    return receipt


async def _say_fixed(project: Project, plan: Plan, pull: Pull, history: History, receipt: Receipt) -> None:
    reviews, say = project.github.reviews(pull.number), plan.settings.say
    just_fixed = {finding.id for finding in receipt.fixed}
    fixed = just_fixed | set(history.mark.fixed).difference(finding.id for finding in receipt.findings)
    for thread in pull.threads:
        if not (finding := finding_of(thread)) or finding.id not in fixed or thread.resolved:
            continue
        if not (said := has_reply(thread, ReplyMark())):
            text = say("✅ Fixed as of {commit}.", commit=plan.head[:7])
            await reviews.reply(thread, paragraphs(marker("reply", ReplyMark()), text))
        # A thread that a person has reopened stays open.
        if not said or finding.id in just_fixed:
            with suppress(Denied):  # resolving takes write access to contents; the reply tells enough
                await reviews.resolve(thread)


async def _post_review(
    project: Project, job: Job, plan: Plan, pull: Pull, history: History, conclusion: ReviewResult
) -> None:
    receipt, reviews = conclusion.receipt, project.github.reviews(pull.number)
    writer = writer_for(pull, plan.settings, plan.entries)
    mark = conclusion.mark.model_copy(update={"run": job.id, "described": await find_described(project, job.id)})

    def body(mark: ReviewMark) -> str:
        return review_body(receipt, mark, history, writer)

    if history.review and not conclusion.new:
        await reviews.update(history.review, body(mark))
        return
    comments = inline_comments(conclusion.new, plan.by_path, plan.settings.max_inline_comments, writer)
    listed = tuple(finding for finding in conclusion.new if finding.id not in comments)
    try:
        await reviews.post(plan.head, body(mark.model_copy(update={"listed": listed})), list(comments.values()))
    except Refused:
        if not comments:
            raise
        # GitHub does not say which anchor it refused.
        await reviews.post(plan.head, body(mark.model_copy(update={"listed": conclusion.new})), [])


async def _finish(project: Project, job: Job, plan: Plan, receipt: Receipt) -> None:
    await project.runs.keep_receipt(job.id, receipt)
    instructive = receipt.usage.model_calls and receipt.status != "failed"
    if instructive and project.follow_up and plan.settings.sakura_memory.enabled:
        await project.follow_up(job.then("reflect", head=plan.head))
    reasons = (file.reason for file in receipt.files if file.status == "unread")
    await project.runs.finish(job.id, receipt.status, next(reasons, None) or "")
