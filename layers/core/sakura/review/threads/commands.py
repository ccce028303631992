"""Finds what a comment asks of Sakura: a command, a near miss of one, or a mention."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from sakura.text.markdown import markdown_parser

COMMANDS = ("review", "full-review", "ask", "pause", "resume", "dismiss", "analyze", "remember", "forget", "help")
NAMES = ("sakura", "sakura-reviewer")
"""What Sakura answers to everywhere. An App also answers to its own slug."""

_TAKE_THE_REST = ("ask", "dismiss", "remember")
_OTHER_WORDS = ("reviewer", "reviewed", "parse", "forge", "helper", "asks")
"""As close to a command as a slip is, but more likely to be meant for another bot."""
_SLASHED = re.compile(r"\s*/([a-z][a-z_-]*)(?:[\s:：]+|[.!。！]*\s*$)", re.IGNORECASE)
_MENTION = re.compile(r"(?<![\w./@-])@([\w-]+)(?:\[bot])?(?![\w/-]|\.\w)[ \t,:，：]*", re.ASCII)


class Command(NamedTuple):
    name: str
    text: str
    """The rest of the comment for `ask`, `dismiss` and `remember`, and the rest of the line for the others."""


def find_command(comment: str, names: Collection[str] = NAMES) -> Command | None:
    """Return the first command that starts a line, outside quotes, lists and code. It may follow a mention."""
    return next((command for command in _slashed(comment, names) if command.name in COMMANDS), None)


def find_near_miss(comment: str, names: Collection[str] = NAMES) -> str | None:
    """Return the command that a misspelt one was meant to be. Other bots' commands are near to none."""
    for typed, _ in _slashed(comment, names):
        alike = [name for name in COMMANDS if name[0] == typed[0] and abs(len(name) - len(typed)) <= 2]
        swapped = [name for name in alike if sorted(name) == sorted(typed)]
        if typed not in _OTHER_WORDS and (near := swapped or get_close_matches(typed, alike, 1, cutoff=0.8)):
            return near[0]
    return None


def is_only_a_command(comment: str) -> bool:
    """Say whether a comment is just some bot's command, as `/retest` or `/assign @kim` is."""
    return len(comment.split()) <= 3 and bool(_SLASHED.match(comment))


def mentions(comment: str, names: Collection[str] = NAMES) -> bool:
    """Say whether the comment mentions one of the names, outside quotes and code."""
    quoted = 0
    for block in markdown_parser().parse(comment):
        quoted += block.nesting if block.tag == "blockquote" else 0
        prose = (child.content for child in block.children or () if child.type == "text" and not quoted)
        if any(found[1].lower() in names for text in prose for found in _MENTION.finditer(text)):
            return True
    return False


def _slashed(comment: str, names: Collection[str]) -> Iterator[Command]:
    """Yield whatever is written like a command, ours or not."""
    lines = re.split(r"\r\n|\r|\n", comment.removeprefix("\ufeff"))
    for block in markdown_parser().parse("\n".join(lines)):
        if block.level != 1 or not block.map or not block.children:
            continue
        # A code span can run over several lines, so the command must be in the prose too.
        prose = (child.content for child in block.children if child.type == "text")
        in_prose = {said.name for text in prose if (said := _in_line(text, names))}
        for number in range(*block.map):
            if (found := _in_line(lines[number], names)) and found.name in in_prose:
                more = lines[number + 1 :] if found.name in _TAKE_THE_REST else []
                yield Command(found.name, "\n".join([found.text, *more]).strip())


def _in_line(line: str, names: Collection[str]) -> Command | None:
    """After a mention, a command that is all of the line needs no slash: `@sakura review`."""
    line = line.lstrip()
    if (mention := _MENTION.match(line)) and mention[1].lower() in names:
        line = line[mention.end() :]
        if (word := line.rstrip(" \t.!。！").lower()) in COMMANDS:
            return Command(word, "")
    found = _SLASHED.match(line)
    return Command(found[1].lower(), line[found.end() :]) if found else None
