"""Shows a mistake in the command line itself, which click finds before any setting is read, in the user's language."""

import asyncio
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import click

from sakura.cli.options import Invocation
from sakura.hosts.terminal import speaker_at


def show_translated(error: click.UsageError, arguments: Sequence[str]) -> bool:
    """Print the error and return True, unless it would stay English: then click's own layout is better."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--set=") else [word])]
    workdir = Path(dict(pairwise(words)).get("-C", "."))
    sets = tuple(value for option, value in pairwise(words) if option == "--set")
    call = Invocation(workdir, sets, json=False, say=asyncio.run(speaker_at(workdir, sets)))
    if call.translated(error.format_message()) == error.format_message():
        return False
    call.error(error.format_message())
    call.note(
        call.say("`{command} --help` shows the usage.", command=error.ctx.command_path if error.ctx else "sakura")
    )
    return True
