"""`sakura mcp`: serves memory and reviews to a coding agent."""

import click

from sakura.cli.options import Invocation, shared_options
from sakura.cli.signals import end_at_once_when_terminated
from sakura.errors import InputError
from sakura.local.worktree import WorkingTree


@click.command("mcp")
@shared_options
async def command(call: Invocation) -> None:
    """Serve memory and reviews to a coding agent, over the Model Context Protocol on standard input and output.

    Give your agent `sakura mcp -C /path/to/repository` as the server's command.
    """
    end_at_once_when_terminated()
    try:
        from sakura.cli.mcp_server import build_server
    except ModuleNotFoundError as error:
        raise InputError(
            f"the MCP server needs the extra sakura-reviewer[mcp], and {error.name} is missing; "
            "in a clone of Sakura, run: uv tool install '.[mcp]'"
        ) from error

    async with call.project() as project:
        await call.trusted(project)  # wrong settings should stop the server now, not each of its tools later
    tree = await WorkingTree.around(call.workdir)
    await build_server(tree.root, call.sets).run_stdio_async()
