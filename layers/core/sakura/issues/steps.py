"""Analyses an issue, then publishes the analysis. Each step is safe to run twice."""

from contextlib import suppress

from sakura.agent.loop import Agent, PartlyGood, converse, room
from sakura.errors import BudgetSpent, Denied, ForgeError, InputError, ModelFailed, NotFound, Refused
from sakura.issues.analysis import CANDIDATES, SUBMIT, Analysis, IssueContext, issue_instructions, search_words
from sakura.issues.comment import analysis_comment, failure_comment, revised
from sakura.memory.guides import project_knowledge
from sakura.memory.recall import recall
from sakura.model.tokens import estimate
from sakura.ports.files import Snapshot
from sakura.ports.forge import Conversation
from sakura.project import Project
from sakura.project.comments import CommentMark, upsert_comment
from sakura.project.search import agent_tools
from sakura.project.session import open_session
from sakura.records import Stored
from sakura.records.forge import IssueText
from sakura.records.runs import Job, RunStatus
from sakura.settings import Settings
from sakura.text.markdown import read_marker

ANALYST = Agent("issue", role="main")
_LEASE_SECONDS = 120
_TOPIC = CommentMark(key="analysis")


class IssueResult(Stored):
    """What `analyse` leaves to be published."""

    status: RunStatus
    reason: str = ""
    comment: str = ""
    """Empty: nothing is to be said."""
    labels: tuple[str, ...] = ()
    reflect: bool = False


async def analyse(project: Project, job: Job) -> None:
    """Analyse the issue and store the result. A model's failure is a result like any other, and is published."""
    await project.runs.begin(job)
    if await project.store.load(_answer_key(job), IssueResult):
        return
    trusted, resolved = await project.trusted()
    issue = await project.github.issues.read(_number(job))
    await project.runs.note(job.id, title=issue.title, url=issue.url)
    answer = await _reason_not_to(project, job, issue, resolved.settings)
    answer = answer or await _answer(project, job, issue, trusted, resolved.settings)
    if answer.status == "complete":
        await project.store.blobs.put(f"{project.name}/runs/{job.id}/analysis.md", answer.comment.encode())
    await project.store.save(_answer_key(job), answer)


async def publish_analysis(project: Project, job: Job) -> None:
    run, answer = await project.runs.get(job.id), await project.store.load(_answer_key(job), IssueResult)
    if run is None or answer is None:
        return
    if run.status == "running":
        reason = await _post(project, job, answer) if answer.comment else answer.reason
        run = await project.runs.finish(job.id, answer.status, reason)
    if run.status == "complete" and answer.reflect and project.follow_up:
        await project.follow_up(job.then("reflect", head=run.head))


async def say_failure(project: Project, job: Job) -> None:
    """Say under the issue that its analysis broke off before it had a result, as when GitHub fails."""
    run = await project.runs.get(job.id)
    if run is None or run.status != "failed" or await project.store.load(_answer_key(job), IssueResult):
        return
    settings = project.layers.without_repository().settings
    with suppress(ForgeError, InputError):  # this may be the very thing that failed
        settings = (await project.trusted()).settings
    if job.asked or (settings.enable_issue_analysis and settings.model):
        with suppress(Denied, NotFound):
            await _post(project, job, IssueResult(status="failed", comment=failure_comment(run.reason, settings.say)))


async def _reason_not_to(project: Project, job: Job, issue: IssueText, settings: Settings) -> IssueResult | None:
    say = settings.say
    if job.sender and not await project.github.can_write(job.sender):
        return IssueResult(status="refused", reason=say("{login} lacks write access", login=job.sender))
    if not job.asked and not settings.enable_issue_analysis:
        return IssueResult(status="skipped", reason=say("enable_issue_analysis is off"))
    if not job.asked and (issue.author.bot or issue.state == "closed"):
        return IssueResult(status="skipped", reason=say("the issue is closed, or was opened by a bot"))
    if not settings.model:
        return _not_begun(job, "skipped", say("no model is set"), settings)
    return None


def _not_begun(job: Job, status: RunStatus, reason: str, settings: Settings) -> IssueResult:
    """The result of an analysis that never began.

    Only someone who asked is told, lest a flood of issues get replies.
    """
    return IssueResult(status=status, reason=reason, comment=failure_comment(reason, settings.say) if job.asked else "")


async def _answer(project: Project, job: Job, issue: IssueText, trusted: Snapshot, settings: Settings) -> IssueResult:
    about, begun = await project.repository.about(), await project.runs.get(job.id)
    head = (begun and begun.head) or about.default_head
    await project.runs.note(job.id, head=head, outsider=not await project.github.can_write(issue.author.login))
    warnings: list[str] = []
    try:
        analysis = await _ask(project, job, issue, head, trusted, settings, warnings)
    except ModelFailed as error:
        run = await project.runs.get(job.id)
        if isinstance(error, BudgetSpent) and run and not run.usage.model_calls:
            return _not_begun(job, "refused", str(error), settings)
        return IssueResult(status="failed", reason=str(error), comment=failure_comment(str(error), settings.say))
    comment = analysis_comment(analysis, f"{about.url}/blob/{head}", warnings, settings.say)
    labels = tuple(label for label in analysis.labels if label not in issue.labels)
    reflect = settings.sakura_memory.enabled and settings.sakura_memory.issue_reflection.enabled
    return IssueResult(status="complete", comment=comment, labels=labels, reflect=reflect)


async def _ask(
    project: Project, job: Job, issue: IssueText, head: str, trusted: Snapshot, settings: Settings, warnings: list[str]
) -> Analysis:
    snapshot = await project.repository.snapshot(head, whole=True)
    case = IssueContext(
        issue,
        comments=await project.github.conversation(issue.number).comments(),
        candidates=await _similar(project, issue, settings, warnings),
        labels=await project.github.issues.labels(),
        paths=snapshot.files,
    )
    entries = (await recall(trusted, settings)).prompt(None, f"{issue.title}\n{issue.body}")
    system = issue_instructions(settings.output_language)
    async with open_session(project, job.id, settings) as session:
        tools = await agent_tools(project, session, snapshot, trusted, warnings)
        tokens = room(settings, ANALYST, system, tools, SUBMIT)
        prompt = [case.prompt(tokens // 2)]
        for part in (await project_knowledge(trusted, settings), entries):
            if sum(map(estimate, [*prompt, part])) <= tokens:
                prompt.insert(-1, part)
        try:
            return case.checked(await converse(session, ANALYST, system, prompt, tools, SUBMIT))
        except PartlyGood as partly:
            # Every required field is there: a malformed label or duplicate costs only itself.
            return case.checked(partly.answer)


async def _similar(project: Project, issue: IssueText, settings: Settings, warnings: list[str]) -> list[IssueText]:
    words = search_words(issue)
    try:
        found = await project.github.issues.search(words) if words else []
    except ForgeError:
        say = settings.say
        warnings.append(say("GitHub's search failed, so duplicates were not looked for."))
        return []
    return [other for other in found if other.number != issue.number][:CANDIDATES]


async def _post(project: Project, job: Job, answer: IssueResult) -> str:
    """Post the comment, and return what the log should say. A lease keeps two analyses from each posting one."""
    number = _number(job)
    async with project.store.lease(f"issue/{number}", job.id, _LEASE_SECONDS):
        conversation, is_analysis = project.github.conversation(number), answer.status == "complete"
        posted = "" if is_analysis else await _posted(conversation)
        await upsert_comment(conversation, _TOPIC.key, revised(answer.comment, is_analysis=is_analysis, posted=posted))
    try:
        if answer.labels:
            await project.github.issues.add_labels(number, answer.labels)
    except (Denied, Refused, NotFound) as error:
        return f"the labels were not applied: {error}"
    return answer.reason


async def _posted(conversation: Conversation) -> str:
    ours = (comment.body for comment in await conversation.comments() if comment.ours)
    return next((body for body in ours if read_marker(body, "topic", CommentMark) == _TOPIC), "")


def _answer_key(job: Job) -> str:
    return f"runs/{job.id}/answer.json"


def _number(job: Job) -> int:
    assert job.number is not None, "an issue's job names the issue"
    return job.number
