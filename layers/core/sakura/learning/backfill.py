"""Learns from pull requests that were merged before, as if each had just closed."""

from collections.abc import AsyncIterator, Sequence
from functools import partial
from math import ceil

from sakura.errors import BudgetSpent, ModelFailed
from sakura.learning.commit import commit_credit
from sakura.learning.learn import Closed, note_closed, read_closed, study
from sakura.learning.lessons import shown, system_prompt
from sakura.memory.entries.collection import Change
from sakura.model.catalogue import priced, profile
from sakura.model.limits import model_for
from sakura.model.tokens import estimate
from sakura.project import Project
from sakura.project.logged_run import logged_run, new_job
from sakura.project.retrying import retrying
from sakura.records import Record
from sakura.records.review import Usage
from sakura.settings import Settings

FAILURES_IN_A_ROW = 3
"""One pull request that the model cannot digest should not stop the rest; a model that is down should."""

# What the estimate assumes of one conversation: a look at the code, the saves, and a last word.
_TURNS, _TOOL_TOKENS, _ANSWER_TOKENS = 3, 2500, 300


class Learned(Record):
    number: int
    changes: tuple[Change, ...] = ()
    usage: Usage = Usage()
    failure: str = ""


async def read_merged(project: Project, settings: Settings, count: int, *, again: bool) -> list[Closed]:
    """Oldest first, so that the later of two words has the last. Calls no model, and writes nothing."""

    async def read(number: int) -> Closed:
        return await read_closed(project, await project.github.pull_request(number).read(), settings, again=again)

    numbers, merged = await retrying(partial(project.github.merged, count), project.progress), list[Closed]()
    for number in reversed(numbers):
        project.progress("Reading pull requests", len(merged), len(numbers))
        merged.append(await retrying(partial(read, number), project.progress))
    return merged


def estimate_usage(merged: Sequence[Closed], settings: Settings) -> Usage:
    fixed = estimate(system_prompt(settings)) + _TOOL_TOKENS
    prompts = [fixed + sum(estimate(shown(topic)) for topic in each.topics) for each in merged if each.topics]
    calls = _TURNS * len(prompts)
    tokens = ceil(_TURNS * sum(prompts) / 1000) * 1000
    usage = Usage(model_calls=calls, input_tokens=tokens, output_tokens=calls * _ANSWER_TOKENS)
    return priced(usage, profile(settings, model_for(settings, "summary") or ""))


async def backfill(
    project: Project, settings: Settings, merged: Sequence[Closed], budget: int
) -> AsyncIterator[Learned]:
    """Each pull request's lessons are written, and marked as studied, before the next is begun."""
    for closed in merged:
        await note_closed(project, closed)
    await commit_credit(project, settings, [])
    waiting, failures = [closed for closed in merged if closed.topics], 0
    for done, closed in enumerate(waiting):
        project.progress(f"Learning from #{closed.pull.number}", done, len(waiting))
        job, changes, failure = new_job(project, "closed", number=closed.pull.number), list[Change](), None
        allowed = settings.model_copy(update={"max_task_tokens": min(budget, settings.max_task_tokens)})
        try:
            async with logged_run(project, job, allowed) as session:
                changes = await retrying(partial(study, project, session, closed), project.progress)
        except ModelFailed as error:
            failure = error
        usage = (await project.runs.need(job.id)).usage
        spent = isinstance(failure, BudgetSpent) and budget <= settings.max_task_tokens
        reason = "what is left of the token budget does not cover it" if spent else str(failure or "")
        yield Learned(number=closed.pull.number, changes=changes, usage=usage, failure=reason)
        budget, failures = budget - usage.tokens, failures + 1 if failure else 0
        if spent or failures == FAILURES_IN_A_ROW:
            break
    await commit_credit(project, settings, [closed.pull.number for closed in merged])
