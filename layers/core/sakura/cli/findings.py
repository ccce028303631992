"""`sakura findings`, `fix` and `dismiss`: what to do with the last review. None of them calls a model."""

import click
from rich.console import Group
from rich.text import Text

from sakura.cli.completion import finding_ids
from sakura.cli.options import Invocation, shared_options
from sakura.cli.output import receipt_options, show_receipt
from sakura.cli.screen import Verbatim, visible
from sakura.hosts.checkout import Checkout
from sakura.local.fixes import Fixes
from sakura.text.lines import lines_of
from sakura.text.translation import Speaker

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command("findings")
@receipt_options
@shared_options
async def findings_command(call: Invocation, fail_on: str | None, output_format: str) -> int:
    """Show the last review of this checkout again, with no model call.

    Output and exit codes are those of `sakura review`.
    """
    async with call.with_setting("fail_on", fail_on).project() as project:
        receipt = await Checkout(project, call.workdir).findings()
        return show_receipt(call, receipt, (await project.trusted()).settings, output_format, ids=True)


@click.command("fix")
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=finding_ids)
@click.option("--dry-run", is_flag=True, help="Show the diff, and change no file.")
@shared_options
async def fix_command(call: Invocation, ids: tuple[str, ...], dry_run: bool) -> None:
    """Apply the suggestions of the last review to the working files: all of them, or those of the given findings.

    One is applied only where the lines that it quotes still stand, and the file still parses. Nothing is staged or
    committed. An ID may be shortened to any unique prefix.
    """
    async with call.project() as project:
        fixes = await Checkout(project, call.workdir).fix(ids, dry_run=dry_run)
    call.emit(fixes.model_dump(exclude={"diff"}), _fixes_view(fixes, call.say, dry_run=dry_run))


def _fixes_view(fixes: Fixes, say: Speaker, *, dry_run: bool) -> Group:
    diff = [Verbatim(row, _DIFF_COLOURS.get(row[:1], "")) for row in lines_of(fixes.diff)]
    skipped = [say("Skipped {id}: {reason}", id=each.id, reason=each.reason) for each in fixes.skipped]
    ids = ", ".join(fixes.applied)
    if not fixes.applied:
        verdict = Text(say("Nothing was changed."), "bold")
    elif dry_run:
        verdict = Text(say("Would apply {ids}. No file was changed.", ids=ids), "bold")
    else:
        verdict = Text(say("Applied {ids}. Nothing was staged; `sakura review` checks the result.", ids=ids), "bold")
    return Group(*diff, *([""] if diff else []), *(Text(visible(line), "yellow") for line in skipped), verdict)


@click.command("dismiss")
@click.argument("id_", metavar="ID", shell_complete=finding_ids)
@click.option("--reason", metavar="TEXT", default="", help="Why the finding is wrong or unwanted.")
@click.option("--remember", is_flag=True, help="Save the reason in .sakura/entries, so that it holds for everyone.")
@shared_options
async def dismiss_command(call: Invocation, id_: str, reason: str, remember: bool) -> None:
    """Close a finding of the last review, for this checkout.

    It no longer counts for --fail-on, and is not raised again. An ID may be shortened to any unique prefix.
    """
    async with call.project() as project:
        done = await Checkout(project, call.workdir).dismiss(id_, reason, remember=remember)
    say, finding = call.say, done.finding
    lines = [say("Dismissed {id}: {title}", id=finding.id, title=finding.title)]
    if done.entries:
        lines.append(say("The reason is saved in {files}. Commit that to share it.", files=", ".join(done.entries)))
    elif done.reason and finding.severity != "critical":
        command = f"sakura dismiss {finding.id} --remember"
        lines.append(say("If the reason holds for everyone, save it as an entry: {command}", command=command))
    call.emit(done, "\n".join(lines))
