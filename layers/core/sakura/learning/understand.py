"""Works out what a `/remember` means: its own words, or what the discussion around it says."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import Field

from sakura.agent.loop import Agent, converse, room
from sakura.agent.session import Session
from sakura.agent.tools import Arguments, Finish
from sakura.errors import InputError
from sakura.learning.known import known_entries
from sakura.learning.lessons import neighbours
from sakura.memory.entries import fields as typed
from sakura.memory.entries.collection import Entries
from sakura.memory.entries.entry import Entry
from sakura.model.tokens import head
from sakura.records.forge import Thread
from sakura.review.threads.history import finding_of
from sakura.text.prompts import instructions, render

INTERPRETER = Agent("learn")

# A phone turns two hyphens into a dash.
_PATH = re.compile(r"""(?:--|[—–])path(?:[=\s]+(`[^`\n]+`|"[^"\n]+"|'[^'\n]+'|“[^”\n]+”|\S+)|=?$)\s*""", re.IGNORECASE)
_POINTING = re.compile(
    r"(?:@[\w-]+|\W|\b(?:this|that|these|it|the|above|one|rule|lesson|point|comment|thread|discussion|please|pls"
    r"|thanks|too|for|in|next|time|future|later|reviews?|what|i|we|you|he|she|they|just|said)\b"
    r"|[这那上前此以述面个条点的它请一下吧次后]|规则|内容|谢谢|记住)*+",
    re.IGNORECASE,
)


class Wish(NamedTuple):
    """What followed `/remember`."""

    words: str
    paths: tuple[str, ...]

    @property
    def only_points(self) -> bool:
        """Whether the words, like "this" or none at all, mean nothing away from where they were said."""
        return bool(_POINTING.fullmatch(self.words))


def parse_wish(text: str) -> Wish:
    """Split each leading `--path GLOB` from the words. Raises InputError for a pattern that is missing or wrong."""
    text, paths = text.strip(), []
    while option := _PATH.match(text):
        if not option[1]:
            raise InputError("--path needs a pattern, as in --path billing/**")
        paths.append(option[1].strip("`\"'“”"))
        text = text[option.end() :]
    return Wish(text, Entry.of(content="-", paths=",".join(paths)).paths)


class Meaning(Arguments):
    name: str = Field("", description="A few words joined by hyphens. An existing entry's name updates that entry.")
    content: str = Field("", description="The lesson, in words that stand on their own.", max_length=2000)
    category: typed.Category = "conventions"
    paths: typed.Paths | None = Field(None, description="Where it applies, as in billing/**. Empty: everywhere.")
    withhold: str | None = Field(None, description="If your finding is unwanted: its kind, worded like its title.")
    question: str = Field("", description="In place of all the rest, if you cannot tell what is meant.")


def as_written(wish: Wish) -> Meaning:
    """Return the meaning that needs no model: the words themselves, or none if they only point."""
    return Meaning.model_construct(content="" if wish.only_points else wish.words)


async def understand(
    session: Session, entries: Entries, command: str, earlier: Sequence[tuple[str, str]], thread: Thread | None
) -> Meaning:
    """Ask the model what the command means. `earlier` holds who said what before it, of people with write access."""
    settings, finding = session.settings, finding_of(thread) if thread else None
    system = instructions("sakura.learning", "remember.jinja", settings.output_language)
    finish = Finish("save_memory", "Save the lesson, or ask what is meant.", Meaning)
    tokens = room(settings, INTERPRETER, system, (), finish)
    discussion = render("sakura.learning", "discussion.jinja", thread=thread, finding=finding, earlier=earlier)
    known = known_entries(entries, settings, f"{discussion} {command}", tokens // 4)
    texts = {"discussion": head(discussion, tokens // 3), "command": head(command, tokens // 3)}
    prompt = render("sakura.learning", "wish.jinja", known=known.text, **texts)
    meaning = await converse(session, INTERPRETER, system, prompt, (), finish)

    name = "" if meaning.name in known.in_brief else meaning.name  # what it has not read, it may not replace
    paths = meaning.paths
    if paths is None and thread and not (name and entries.get(name)):
        paths = (neighbours(thread.path),)
    return meaning.model_copy(update={"name": name, "paths": paths, "withhold": meaning.withhold if finding else None})
