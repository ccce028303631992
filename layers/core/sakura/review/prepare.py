"""The first step of a review: take a snapshot, see what needs reading, and plan the batches."""

import asyncio
from collections.abc import Sequence

from sakura.change.collect import collect
from sakura.change.diff import FileDiff
from sakura.change.readable import readable
from sakura.errors import Superseded
from sakura.graph.change import ChangeGraph, graph_change
from sakura.graph.mermaid import alarms
from sakura.memory.checks import check_diffs
from sakura.memory.folder import in_folder
from sakura.memory.ledger import Ledger
from sakura.memory.recall import recall
from sakura.ports.files import Snapshot
from sakura.project import Project
from sakura.project.finish import end
from sakura.project.search import agent_tools
from sakura.project.session import open_session
from sakura.records import Record
from sakura.records.forge import Changes
from sakura.records.intent import Intent
from sakura.records.runs import Job, Run
from sakura.review.admit import admit
from sakura.review.context import with_batches
from sakura.review.description.blocks import authors_text
from sakura.review.fingerprints import unseen
from sakura.review.intent import fetch_intent, intent_warnings
from sakura.review.plan import Plan
from sakura.review.reviewer import prompt_room
from sakura.review.saved import find_plan, keep_plan
from sakura.review.secrets import secret_findings, secret_warnings
from sakura.review.threads.following import follow
from sakura.review.threads.history import History, read_history
from sakura.review.threads.judging import judge_waiting
from sakura.settings import Settings
from sakura.settings.layers import Resolved
from sakura.storage.quota import charge_review
from sakura.text.secrets import mask


class NextSteps(Record):
    """Which steps follow."""

    go: bool = False
    batches: int = 0
    summary: bool = False
    graph: bool = False

    @property
    def describe(self) -> bool:
        return self.summary or self.graph

    @classmethod
    def of(cls, plan: Plan) -> "NextSteps":
        settings = plan.settings
        summary = settings.enable_pr_summary and bool(settings.model)
        return cls(go=True, batches=len(plan.batches), summary=summary, graph=settings.enable_pr_dependency_graph)


class Subject(Record):
    """A change, and what surrounds it."""

    changes: Changes
    trusted: str
    trusted_holds_change: bool = False
    """As a working tree does, whose change must not silence an entry by breaking its evidence."""
    title: str = ""
    description: str = ""
    base_ref: str = ""
    history: History = History()
    intent: Intent = Intent()
    warnings: tuple[str, ...] = ()


async def prepare(project: Project, job: Job) -> NextSteps:
    again = not await project.runs.begin(job)
    run = await project.runs.need(job.id)
    if run.status != "running":
        return NextSteps()
    try:
        plan = await find_plan(project, job.id) or await _prepare_pull(project, run, again=again)
    except Superseded as why:
        await end(project, job, "superseded", str(why))
        return NextSteps()
    if plan is None:
        return NextSteps()
    if project.quotas and plan.batches:
        outsider = (await project.runs.need(job.id)).outsider
        if refusal := await charge_review(project.store, plan.settings, job.id, outsider):
            await end(project, job, "refused", refusal)
            return NextSteps()
    return NextSteps.of(plan)


async def _prepare_pull(project: Project, run: Run, *, again: bool) -> Plan | None:
    job = run.job
    project.progress("Reading the pull request")
    if not (admitted := await admit(project, run, again=again)):
        return None
    pull, resolved = admitted
    changes, history, intent, _ = await asyncio.gather(
        project.pull_request(job).changes(pull),
        read_history(pull, project.github.can_write),
        fetch_intent(project.pull_request(job), pull, resolved.settings),
        project.repository.snapshot(pull.head, whole=True),
    )
    warnings: list[str] = []
    if resolved.settings.model and any(old.unjudged for old in history.earlier):
        async with open_session(project, job.id, resolved.settings) as session:
            judgements, warnings = await judge_waiting(session, history)
        history = await read_history(pull, project.github.can_write, judgements)
    subject = Subject(
        changes=changes,
        trusted=pull.default_head,
        title=pull.title,
        description=authors_text(pull.body),
        base_ref=pull.base_ref,
        intent=intent,
        history=history.masked(resolved.settings),
        warnings=tuple(warnings),
    )
    return await prepare_change(project, job, subject, resolved)


async def prepare_change(project: Project, job: Job, subject: Subject, resolved: Resolved) -> Plan:
    """Plan the review of a change and store the plan. This part needs no pull request."""
    changes, settings, snapshot = subject.changes, resolved.settings, project.repository.snapshot
    project.progress("Reading the change")
    head, base, trusted = await asyncio.gather(
        snapshot(changes.revision, whole=True), snapshot(changes.base), project.trusted_files(subject.trusted, settings)
    )
    diffs = await collect(changes, base, head, settings)
    head, base = readable(head, settings), readable(base, settings)

    project.progress("Following imports")
    graph, memory, history = await asyncio.gather(
        _graph(project, diffs, base, head, settings),
        recall(trusted, settings, before=base if subject.trusted_holds_change else None),
        follow(subject.history, head, {diff.path: diff for diff in diffs}),
    )
    fresh = _to_read(diffs, history, settings, full=job.full)
    checked = await check_diffs(memory.entries, head, [*fresh, *(diff for diff in diffs if diff.unread)], settings.say)
    suspects = [hit for hit in checked.findings if settings.model and checked.learned.intersection(hit.memory)]
    notes = await _notes(project, resolved, [diff.path for diff in diffs], whole=head.whole)
    notes += [*subject.warnings, *secret_warnings(diffs, settings.say)]
    notes += intent_warnings(subject.intent, settings.say) if fresh else []
    plan = Plan(
        settings=settings,
        description=mask(subject.description),  # before a prompt cuts it: part of a credential matches no format
        **subject.model_dump(include={"title", "base_ref", "trusted", "intent"}),
        **changes.model_dump(include={"base", "head", "revision"}),
        diffs=tuple(diffs),
        fresh=tuple(diff.path for diff in fresh),
        graph=graph,
        history=history,
        entries=memory.entries,
        unchecked=checked.too_large,
        overran=frozenset(path for paths in checked.overran.values() for path in paths),
        hits=(*secret_findings(diffs, settings.say), *(hit for hit in checked.findings if hit not in suspects)),
        warnings=(*notes, *alarms(graph, settings.say), *graph.warnings, *memory.warnings, *checked.warnings),
    )
    if settings.model:
        async with open_session(project, job.id, settings) as session:
            room = prompt_room(plan, await agent_tools(project, session, head, trusted, []))
        plan = await with_batches(plan, head, trusted, memory, suspects, room)
    await keep_plan(project, job.id, plan)
    return plan


async def _graph(
    project: Project, diffs: Sequence[FileDiff], base: Snapshot, head: Snapshot, settings: Settings
) -> ChangeGraph:
    """Graph the change, or return a warning. One file that trips a parser must not stop every review."""
    try:
        return await graph_change(diffs, base, head, project.store, say=settings.say)
    except (LookupError, ValueError, RecursionError) as error:
        return ChangeGraph(warnings=(settings.say("Imports could not be followed: {why}", why=repr(error)),))


def _to_read(diffs: Sequence[FileDiff], history: History, settings: Settings, *, full: bool) -> list[FileDiff]:
    """The diffs to read: those not read before, and those in which the code that a finding quotes was edited."""
    due = {diff.path for diff in unseen(diffs, () if full else history.mark.read)}
    edited = (old.finding for old in history.open(settings) if history.has_just_gone(old))
    due |= {finding.path for finding in edited if finding.origin != "secret"}
    return [diff for diff in diffs if diff.path in due and not diff.skipped and not diff.unread]


async def _notes(project: Project, resolved: Resolved, paths: Sequence[str], *, whole: bool) -> list[str]:
    say, notes = resolved.settings.say, list(resolved.warnings)
    if any(map(in_folder, paths)):
        notes.append(
            say("This change edits .sakura/, which steers later reviews and is not reviewed. Read it yourself.")
        )
    if not whole:
        notes.append(say("The repository was read file by file, so importers and code search were limited."))
    if url := await Ledger(project.store).proposal_url():
        notes.append(say("What Sakura has learned waits to be merged: {url}", url=url))
    return notes
