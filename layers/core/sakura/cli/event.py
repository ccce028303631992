"""`sakura event`: does for one GitHub event what the App would, as a step of a workflow."""

import os
from pathlib import Path

import click

from sakura.cli.options import Exit, Invocation, shared_options
from sakura.errors import InputError
from sakura.hosts.actions.events import read_event
from sakura.hosts.actions.report import keep_receipt, write_outputs, write_summary
from sakura.records.runs import Job
from sakura.settings.layers import Layers
from sakura.text.phrases import translated


@click.command()
@click.option("--name", envvar="GITHUB_EVENT_NAME", metavar="NAME", help="The event. Default: GITHUB_EVENT_NAME.")
@click.option(
    "--path",
    envvar="GITHUB_EVENT_PATH",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Its payload. Default: GITHUB_EVENT_PATH.",
)
@shared_options
async def command(call: Invocation, name: str | None, path: Path | None) -> int:
    """Handle one GitHub event, as the App would: review, answer, analyse an issue, or learn.

    It needs GITHUB_TOKEN and a model, and keeps nothing on this machine. `sakura setup --actions` writes a workflow
    that runs it. The exit codes are those of `sakura review`, and 0 for an event that needs nothing.
    """
    if not name or not path:
        raise InputError("no event was given: outside GitHub Actions, pass --name and --path")
    jobs, in_fork = read_event(name, path, os.environ.get("GITHUB_REPOSITORY"))
    if jobs and not in_fork:
        return await _handle(call, jobs)
    Layers.from_environment(call.sets)  # a wrong --set is refused, although nothing will use it
    say = call.say
    if not jobs:
        reason = say("This event needs nothing.")
    elif jobs[0].kind == "closed":
        reason = say("GitHub gives a fork's run no secrets. The next scheduled run learns from this pull request.")
    else:
        reason = say(
            "Nothing was reviewed: GitHub gives a fork's run no secrets, and no right to write. "
            "A maintainer can comment /review, or any other command, in the pull request's conversation."
        )
    write_summary(reason)
    write_outputs(status="skipped", findings=0, tokens=0, receipt="")
    call.emit({"status": "skipped", "reason": reason, "runs": [], "receipt": None}, reason)
    return Exit.DONE


async def _handle(call: Invocation, jobs: list[Job]) -> int:
    # Imported here, since an event that needs nothing should not wait for all the steps to load.
    from sakura.cli.output import show_receipt
    from sakura.hosts.actions.work import handle
    from sakura.review.render import bullets, paragraphs, receipt_markdown
    from sakura.text.markdown import plain

    runs, receipt, settings = await handle(jobs, call.sets, call.progress)
    status, reason = (runs[0].status, runs[0].reason) if runs else ("skipped", "")
    lines = [
        translated(f"{run.job.kind}: {run.status}. {run.reason}".strip(), settings.output_language) for run in runs
    ]
    write_summary(paragraphs(receipt_markdown(receipt, settings) if receipt else "", bullets(list(map(plain, lines)))))
    write_outputs(
        status=status,
        findings=len(receipt.findings) if receipt else 0,
        tokens=sum(run.usage.tokens for run in runs),
        receipt=keep_receipt(receipt.model_dump_json()) if receipt else "",
    )
    if call.json:
        told = [{"kind": run.job.kind, **run.model_dump(include={"status", "reason", "usage"})} for run in runs]
        call.emit_json({"status": status, "reason": reason, "runs": told, "receipt": receipt})
    elif receipt:
        show_receipt(call, receipt, settings, model_expected=True)
    for run, line in zip(runs, lines, strict=True):
        (call.warn if run.status in ("partial", "failed") else call.note)(line)
    # A reflection that failed does not fail the review that it follows.
    if any(run.status in ("partial", "failed") and run.job.kind != "reflect" for run in runs):
        return Exit.INCOMPLETE
    return Exit.FINDINGS if receipt and receipt.fails_on(settings.fail_on) else Exit.DONE
