"""`sakura check`: the entries' checks, fast enough for a pre-commit hook."""

import click

from sakura.cli.options import Invocation, shared_options
from sakura.cli.output import receipt_options, show_receipt
from sakura.errors import InputError
from sakura.hosts.terminal import working_changes
from sakura.review.checks_only import check_changes, check_everything
from sakura.text.paths import clean_path


@click.command("check")
@click.argument("paths", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Check every line, not only those that the change adds.")
@click.option("--base", metavar="REF", help="Compare with this branch or commit, not the default branch.")
@receipt_options
@shared_options
async def command(
    call: Invocation,
    paths: tuple[str, ...],
    everything: bool,
    base: str | None,
    fail_on: str | None,
    output_format: str,
) -> int:
    """Run the checks in the project's memory, with no model.

    They run on the lines that `sakura review` would see as added. PATHS, counted from the repository's root, keep
    them to those files and folders. Output and exit codes are those of `sakura review`.
    """
    if everything and base:
        raise InputError("--base does not go with --all, which compares nothing")
    call = call.with_setting("fail_on", fail_on)
    folders = tuple(f"{clean_path(path) or '.'}/" for path in paths)

    def wanted(path: str) -> bool:
        return not folders or "./" in folders or f"{path}/".startswith(folders)

    async with call.project() as project:
        snapshot, resolved = await project.trusted()
        for path, folder in zip(paths, folders, strict=True):
            if folder != "./" and not any(f"{file}/".startswith(folder) for file in snapshot.files):
                raise InputError(f"there is no file or folder {path!r}; paths count from the repository's root")
        if everything:
            receipt = await check_everything(project, wanted)
        else:
            receipt = await check_changes(project, await working_changes(project, base), wanted)
    return show_receipt(call, receipt, resolved.settings, output_format)
