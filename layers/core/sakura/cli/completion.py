"""Shell completion: `sakura completion`, and the ids of findings."""

import asyncio
from pathlib import Path

import click
from click.shell_completion import CompletionItem, get_completion_class

from sakura.errors import SakuraError

_SHELLS = ("bash", "zsh", "fish")


@click.command("completion")
@click.argument("shell", type=click.Choice(_SHELLS))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and the ids of findings.

    \b
    Add a line to your shell's start-up file:
      eval "$(sakura completion bash)"     # ~/.bashrc
      eval "$(sakura completion zsh)"      # ~/.zshrc
      sakura completion fish | source      # ~/.config/fish/config.fish
    """
    completion = get_completion_class(shell)
    assert completion is not None
    click.echo(completion(context.find_root().command, {}, "sakura", "_SAKURA_COMPLETE").source())


def finding_ids(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    """Return the open findings of the last review whose ids start with what is typed."""
    from sakura.local.storage import open_store
    from sakura.local.worktree import WorkingTree
    from sakura.review.checkout.last import need_last

    async def listed() -> list[CompletionItem]:
        with open_store((await WorkingTree.around(context.params.get("workdir") or Path())).name) as store:
            findings = (await need_last(store)).receipt.findings
        titles = {finding.id: "".join(filter(str.isprintable, finding.title)) for finding in findings}
        return [CompletionItem(id_, help=title) for id_, title in titles.items() if id_.startswith(typed)]

    try:
        return asyncio.run(listed())
    except SakuraError:
        return []
