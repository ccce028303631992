"""The `sakura memory` commands that run one stage of learning on the working tree."""

import click

from sakura.cli.options import Exit, Invocation, shared_options
from sakura.errors import InputError
from sakura.jobs.runner import run_job
from sakura.learning.onboard import onboard
from sakura.learning.tidy import tidy_now
from sakura.memory.folder import FOLDER
from sakura.project.logged_run import new_job
from sakura.records.runs import JobKind


async def run_stage(call: Invocation, kind: JobKind) -> Exit:
    async with call.project() as project:
        before, settings = await call.trusted(project)
        if not settings.sakura_memory.enabled:
            raise InputError("memory is switched off here; set sakura_memory.enabled to true")
        run = await run_job(project, new_job(project, kind))
        after = (await project.trusted()).snapshot
    changed = sorted(
        path for path, file in after.files.items() if path.startswith(FOLDER) and before.files.get(path) != file
    )
    result = {"status": run.status, "message": run.reason, "changed": changed, "usage": run.usage}
    if run.status == "failed":
        call.error(run.reason)
        if call.json:
            call.emit_json(result)
    else:
        call.emit(result, "\n".join([call.translated(run.reason), *(f"  {path}" for path in changed)]))
    return Exit.INCOMPLETE if run.status in ("partial", "failed") else Exit.DONE


@click.command("init")
@shared_options
async def init_command(call: Invocation) -> int:
    """Create .sakura/, with an overview of the project.

    Files that are there already stay as they are. With no model, the overview is an outline.
    """
    return await run_stage(call, "init")


@click.command("consolidate")
@shared_options
async def consolidate_command(call: Invocation) -> int:
    """Fold the latest reflections into SAKURA.md and memory.md.

    The files are left changed, uncommitted.
    """
    return await run_stage(call, "consolidate")


@click.command("extract")
@shared_options
async def extract_command(call: Invocation) -> int:
    """Turn reflections into documents in rules/, docs/ and plans/.

    The files are left changed, uncommitted.
    """
    return await run_stage(call, "extract")


@click.command("tidy")
@click.option("--force", is_flag=True, help="Skip the gates about time and the number of reviews.")
@click.option("--dry-run", is_flag=True, help="Show what it would do, and change nothing. The model is asked.")
@shared_options
async def tidy_command(call: Invocation, force: bool, dry_run: bool) -> None:
    """Merge entries that say the same, retire those that no longer hold, and rebuild the index.

    It runs only when 24 hours and 5 reviews have passed since the last tidy, and 10 minutes since the last look.
    What a person wrote is never retired.
    """
    async with call.project() as project:
        await call.trusted(project)
        tidied = await tidy_now(project, new_job(project, "tidy", asked=force), dry_run=dry_run)
    stop, changes = tidied.stop, [f"  {change}" for change in tidied.changes]
    if stop is None:
        headline = "Tidied:" if changes else "Tidied: no entry needed a change."
    else:
        headline = f"Not tidied: {stop.reason} (gate: {stop.gate})."
        if stop.gate == "dry_run":
            headline += " It would have:" if changes else " It would have changed nothing."
        elif stop.forcible:
            headline += " --force skips this gate."
    result = {
        "ran": stop is None,
        "gate": stop and stop.gate,
        "reason": stop and stop.reason,
        "changes": tidied.changes,
        "notes": tidied.notes,
    }
    call.emit(result, call.translated("\n".join([headline, *changes, *tidied.notes])))


@click.command("onboard")
@shared_options
async def onboard_command(call: Invocation) -> None:
    """Turn CONTRIBUTING.md, CLAUDE.md and AGENTS.md into entries, each with its source.

    A model picks the rules and words them. With no model, what is phrased as a rule is copied word for word. The
    entries are left uncommitted, for you to look over.
    """
    async with call.project() as project:
        _, settings = await call.trusted(project)
        result = await onboard(project, new_job(project, "onboard"), settings)
    call.warn(*result.warnings)
    headline = f"Read {', '.join(result.guides)}{':' if result.changes else ', and found nothing new.'}"
    text = call.translated("\n".join([headline, *(f"  {change}" for change in result.changes)]))
    call.emit(result, text if result.guides else "")
