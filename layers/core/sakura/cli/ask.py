"""`sakura ask`: a question about the repository."""

import click

from sakura.cli.options import Invocation, shared_options
from sakura.project.ask import ask
from sakura.project.logged_run import new_job


@click.command("ask")
@click.argument("question", nargs=-1, required=True)
@shared_options
async def command(call: Invocation, question: tuple[str, ...]) -> None:
    """Ask a question about the repository.

    The model is given the project's memory, and can read files but change none.
    """
    async with call.project() as project:
        answer = await ask(project, new_job(project, "ask"), " ".join(question))
    call.warn(*answer.warnings)
    call.emit(answer, answer.output)
