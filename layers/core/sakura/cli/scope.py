"""The arguments by which `review` and `check` are told what to read."""

from collections.abc import Callable

import click


def scope_options[F: Callable[..., object]](command: F) -> F:
    """Adds the arguments `paths`, `staged`, `commit` and `base`."""
    options = [
        click.argument("paths", nargs=-1, type=click.Path(readable=False)),
        click.option("--staged", is_flag=True, help="Read what is staged, whatever the working files hold."),
        click.option("--commit", metavar="REV", help="Read what this one commit changed."),
        click.option(
            "--base",
            metavar="REF",
            help="Compare with this, not the default branch. A..B: what B has added since it left A.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command
