"""`sakura check`: the entries' checks, fast enough for a pre-commit hook."""

import click

from sakura.cli.options import Invocation, shared_options
from sakura.cli.output import receipt_options, show_receipt
from sakura.cli.scope import scope_options
from sakura.errors import InputError
from sakura.hosts.terminal import working_tree
from sakura.local.selection import need_paths
from sakura.records.scope import Scope
from sakura.review.checkout.dismissals import load_dismissals
from sakura.review.checkout.notes import selection_warnings
from sakura.review.checks_only import check_changes, check_everything


@click.command("check")
@scope_options
@click.option("--all", "everything", is_flag=True, help="Check every line, not only those that the change adds.")
@receipt_options
@shared_options
async def command(
    call: Invocation,
    paths: tuple[str, ...],
    everything: bool,
    staged: bool,
    commit: str | None,
    base: str | None,
    fail_on: str | None,
    output_format: str,
) -> int:
    """Run the checks in the project's memory, with no model.

    They run on the lines that `sakura review` would see as added. PATHS, counted from the repository's root, keep
    them to those files and folders. Output and exit codes are those of `sakura review`.
    """
    if everything and (option := "--base" if base else "--staged" if staged else "--commit" if commit else ""):
        raise InputError(f"{option} does not go with --all, which compares nothing")
    async with call.with_setting("fail_on", fail_on).project() as project:
        tree = working_tree(project)
        from_root = tuple(tree.from_root(path, tree.root, call.workdir) for path in paths)
        scope = Scope(paths=from_root, base=base, staged=staged, commit=commit)
        if everything:
            need_paths(scope, (await project.trusted()).snapshot.files)
            receipt = await check_everything(project, scope.covers)
        else:
            selection = await tree.select(scope)
            receipt = await check_changes(project, selection.changes, scope.covers)
            warnings = (*selection_warnings(selection, call.say), *receipt.warnings)
            receipt = receipt.model_copy(update={"warnings": warnings})
        receipt = (await load_dismissals(project.store)).applied_to(receipt)
        return show_receipt(call, receipt, (await project.trusted()).settings, output_format)
