"""Finds the command in a comment."""

import re
from typing import NamedTuple

from sakura.text.markdown import markdown_parser

_COMMAND = re.compile(r"\s*/(full-review|analyze|remember|forget)(?:[\s:：]+|$)", re.IGNORECASE)


class Command(NamedTuple):
    name: str
    text: str
    """The rest of the comment for `remember`, and the rest of the line for the others."""


def find_command(comment: str) -> Command | None:
    """The first command that starts a line, outside quotes, lists and code."""
    lines = re.split(r"\r\n|\r|\n", comment.removeprefix("\ufeff"))
    for block in markdown_parser().parse("\n".join(lines)):
        if block.level != 1 or not block.map or not block.children:
            continue
        # A code span can run over several lines, so the command must be in the prose too.
        prose = (child.content for child in block.children if child.type == "text")
        in_prose = {said[1] for text in prose if (said := _COMMAND.match(text))}
        for number in range(*block.map):
            if (found := _COMMAND.match(lines[number])) and found[1] in in_prose:
                name = found[1].lower()
                more = lines[number + 1 :] if name == "remember" else []
                return Command(name, "\n".join([lines[number][found.end() :], *more]).strip())
    return None
