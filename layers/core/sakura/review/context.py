"""Works out what a review must read, and what the model should know as it does."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from sakura.change.diff import FileDiff
from sakura.graph.build import overrun_warning
from sakura.graph.symbols import Symbols
from sakura.memory.documents import is_document
from sakura.memory.folder import in_folder
from sakura.memory.guides import guide_warnings, nearest_guides, project_knowledge
from sakura.memory.recall import Recall
from sakura.model.tokens import estimate
from sakura.ports.files import Snapshot
from sakura.records.review import Finding
from sakura.review.batches import plan_batches
from sakura.review.code_context import with_code
from sakura.review.dependents import update_prompt
from sakura.review.intent import intent_prompt
from sakura.review.plan import Batch, Plan
from sakura.review.threads.rechecks import due_for_a_look
from sakura.text.lines import shorten
from sakura.text.prompts import render

MOST_DESCRIPTION = 4000
MOST_USES_TOKENS = 1500
LEAST_ROOM = 400
"""With less than this for a diff, the window is too small, and the first request says so."""


async def with_batches(
    plan: Plan, head: Snapshot, trusted: Snapshot, memory: Recall, suspects: Sequence[Finding], room: int
) -> Plan:
    """Return the plan with its batches. `room` is what the window leaves after the instructions and the tools."""
    settings = plan.settings
    diffs = [plan.by_path[path] for path in plan.fresh]
    # A character can be a whole token, so in a small window these shrink before the diff does.
    memory = replace(memory, max_chars=min(memory.max_chars, room // 3))
    description = shorten(plan.description, min(MOST_DESCRIPTION, room // 8))

    async def context(batch: Sequence[FileDiff]) -> str:
        paths = [diff.path for diff in batch]
        return render(
            "sakura.review",
            "context.jinja",
            guides=await nearest_guides(trusted, settings, paths),
            entries=memory.prompt(paths, _gist(batch)),
        )

    knowledge, widest = await asyncio.gather(project_knowledge(trusted, settings), context(diffs))
    documents = settings.sakura_memory.enabled and any(map(is_document, trusted.files))
    told = {"knowledge": knowledge, "documents": documents, "title": plan.title, "description": description}
    shared = render("sakura.review", "change.jinja", intent=intent_prompt(plan.intent, settings, room // 6), **told)
    rechecks = due_for_a_look(plan)
    # Also when the lock file was read before: a finding that rests on the update may be looked at again.
    if (diffs or rechecks) and (updates := await update_prompt(plan.diffs, head, min(MOST_USES_TOKENS, room // 10))):
        shared = f"{shared}\n\n{updates}".lstrip()
    left = max(room - estimate(shared) - estimate(widest) - 200, LEAST_ROOM)
    batches = plan_batches(diffs, plan.graph.links, left, settings.max_review_batches)
    batches, notes = await _with_code(batches, plan, head, left)
    if rechecks and not batches:
        batches = [Batch()]

    homes = {path: index for index, batch in reversed(list(enumerate(batches))) for path in batch.paths}

    async def with_context(index: int, batch: Batch) -> Batch:
        update = {
            "context": await context([plan.by_path[path] for path in batch.paths]),
            "suspects": tuple(finding for finding in suspects if homes.get(finding.path, 0) == index),
            "rechecks": tuple(finding for finding in rechecks if homes.get(finding.path, 0) == index),
        }
        return batch.model_copy(update=update)

    complete = [await with_context(index, batch) for index, batch in enumerate(batches)]
    unguided = await guide_warnings(trusted, settings, [batch.paths for batch in batches]) if batches else []
    warnings = tuple(dict.fromkeys((*plan.warnings, *notes, *_entries_left_out(plan, batches, memory), *unguided)))
    return plan.model_copy(update={"shared": shared, "batches": tuple(complete), "warnings": warnings})


async def _with_code(batches: list[Batch], plan: Plan, head: Snapshot, room: int) -> tuple[list[Batch], list[str]]:
    """Return the batches with the code around them, and warnings. One odd file must not stop the review."""
    symbols, say = Symbols(head, hidden=in_folder), plan.settings.say
    try:
        batches = await with_code(batches, plan, symbols, room)
    except (LookupError, ValueError, RecursionError) as error:
        return batches, [say("The code around the diff could not be shown: {why}", why=repr(error))]
    return batches, [overrun_warning(slow, say)] if (slow := symbols.overruns.left_out) else []


def _entries_left_out(plan: Plan, batches: Sequence[Batch], memory: Recall) -> list[str]:
    """Return a warning that counts the entries which apply to a batch and did not fit its prompt, if there are any."""
    say, diffs = plan.settings.say, ([plan.by_path[path] for path in batch.paths] for batch in batches)
    names = {name for each in diffs if each for name in memory.left_out([diff.path for diff in each], _gist(each))}
    warning = say(
        "Memory entries that apply but did not fit the prompt: {count} ({names}). See {setting}.",
        count=len(names),
        names=shorten(", ".join(sorted(names)), 200),
        setting="sakura_memory.entries.max_prompt_chars",
    )
    return [warning] if names else []


def _gist(diffs: Sequence[FileDiff]) -> str:
    """Enough of the new code to tell which entries matter most."""
    return "\n".join(line.text for diff in diffs for line in diff.lines if line.sign == "+")[:50_000]
