"""`sakura ask`: a question about the repository."""

import click

from sakura.cli.completion import finding_ids
from sakura.cli.options import Invocation, shared_options
from sakura.hosts.checkout import Checkout


@click.command("ask")
@click.argument("question", nargs=-1, required=True)
@click.option("--finding", metavar="ID", shell_complete=finding_ids, help="The finding that the question is about.")
@shared_options
async def command(call: Invocation, question: tuple[str, ...], finding: str | None) -> None:
    """Ask a question about the repository.

    The model is given the project's memory, the change and its last review. It can read files but change none.
    """
    async with call.project() as project:
        answer = await Checkout(project, call.workdir).ask(" ".join(question), finding)
    call.warn(*answer.warnings)
    call.emit(answer, answer.output)
