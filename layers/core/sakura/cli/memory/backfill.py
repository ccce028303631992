"""`sakura memory backfill`: learns from merged pull requests, so that memory is useful on its first day."""

import sys
from dataclasses import replace

import click

from sakura.cli.names import repository_named
from sakura.cli.options import Exit, Invocation, shared_options
from sakura.errors import InputError
from sakura.learning.backfill import Learned, backfill, estimate_usage, read_merged
from sakura.learning.exceptions import notices
from sakura.learning.feedback import WHO_COUNTS
from sakura.learning.reports import NO_MODEL, has_model
from sakura.memory.entries.collection import load_entries
from sakura.memory.folder import ENTRIES
from sakura.records.review import Usage
from sakura.settings import Settings


@click.command("backfill")
@click.argument("repository", metavar="OWNER/REPO")
@click.option("-n", "--last", metavar="N", type=click.IntRange(1, 1000), default=50, help="How many. Default: 50.")
@click.option(
    "--budget", metavar="TOKENS", type=click.IntRange(1), default=500_000, help="Stop at this. Default: 500000."
)
@click.option("--dry-run", is_flag=True, help="Show the estimate, and call no model.")
@click.option("--again", is_flag=True, help="Also read what an earlier backfill has read.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@shared_options
async def command(
    call: Invocation, repository: str, last: int, budget: int, dry_run: bool, again: bool, yes: bool
) -> Exit:
    """Learn from what maintainers said in the last merged pull requests. Needs GITHUB_TOKEN, with write access.

    It shows an estimate first. At a terminal it then asks; in a script it goes on, within the budget. The entries
    are left in the working tree, for you to look over, and nothing is written to GitHub.

    If it stops early, the exit code is 3. Run it again, and it goes on from there.
    """
    name, results = repository_named(repository), list[Learned]()
    async with call.project() as tree, call.github_project(name) as github:
        _, settings = await call.trusted(tree)
        _ensure_ready(settings, model_needed=not dry_run)
        # What has been read is remembered with the checkout, since that is where its lessons are.
        project = replace(github, memory=tree.memory, store=tree.store)
        merged = await read_merged(project, settings, last, again=again)
        waiting, estimate = sum(bool(closed.topics) for closed in merged), estimate_usage(merged, settings)
        call.note(
            f"Read {len(merged)} merged pull requests, {waiting} with new comments by maintainers to learn from. "
            f"Estimate: about {_spending(estimate)}. Budget: {budget:,} tokens."
        )
        if not waiting and any(closed.pull.threads for closed in merged):
            call.note(f"If you expected more: {WHO_COUNTS}")
        if not dry_run:
            if (
                waiting
                and not yes
                and sys.stdin.isatty()
                and not click.confirm(call.say("Go on?"), default=True, err=True)
            ):
                raise InputError("nothing was learned")
            async for learned in backfill(project, settings, merged, budget):
                results.append(learned)
                _tell(call, learned)
            entries = (await load_entries((await tree.memory.read()).snapshot)).entries
            for closed in merged:
                call.warn(*(f"#{closed.pull.number}: {line}" for line in notices(entries, closed.pull, settings)))

    left = waiting - sum(not learned.failure for learned in results)
    usage = sum((learned.usage for learned in results), Usage())
    changes = [change for learned in results for change in learned.changes]
    status = "estimate" if dry_run else "partial" if left else "complete"
    counts = {"pull_requests": len(merged), "learned_from": waiting - left, "left": left}
    lines = [f"Learned from {waiting - left} pull requests, for {_spending(usage)}."]
    lines += [f"Look over the changes in {ENTRIES}, and commit what you agree with."] if changes else []
    lines += [f"Left to do: {left}. Run this again to go on."] if left else []
    result = {"status": status, **counts, "estimate": estimate, "changes": changes, "usage": usage}
    call.emit(result, "" if dry_run else call.translated("\n".join(lines)))
    return Exit.INCOMPLETE if status == "partial" else Exit.DONE


def _ensure_ready(settings: Settings, *, model_needed: bool) -> None:
    memory = settings.sakura_memory
    for key, enabled in (("enabled", memory.enabled), ("learning.enabled", memory.learning.enabled)):
        if not enabled:
            raise InputError(f"learning is switched off here; set sakura_memory.{key} to true")
    if model_needed and not has_model(settings):
        raise InputError(f"cannot backfill: {NO_MODEL}")


def _tell(call: Invocation, learned: Learned) -> None:
    if learned.failure:
        call.warn(f"#{learned.number} is left for next time: {learned.failure}")
    else:
        call.note(f"#{learned.number}: {'; '.join(map(str, learned.changes)) or 'no lasting lesson'}")


def _spending(usage: Usage) -> str:
    return f"{usage.tokens:,} tokens" + ("" if usage.cost_usd is None else f" (${usage.cost_usd:.2f})")
