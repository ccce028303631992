"""What people with write access said, in their own words."""

import hashlib
import re
from collections.abc import Awaitable, Callable, Iterable

from sakura.records import Record
from sakura.records.forge import Comment
from sakura.text.markdown import find_marker
from sakura.text.secrets import mask

CanWrite = Callable[[str], Awaitable[bool]]


class Remark(Record):
    """The words of a person with write access."""

    by: str
    text: str
    url: str


def fingerprint(remarks: Iterable[Remark]) -> str:
    """Return a hash that changes when a remark is added, edited or deleted."""
    said = "\0".join(f"{remark.url}\0{remark.text}" for remark in remarks)
    return hashlib.sha256(said.encode(errors="replace")).hexdigest()[:16]


def own_words(body: str) -> str:
    """Remove the lines that quote someone else, who may have no write access."""
    return re.sub(r"^[ \t]*>.*\n?", "", body.replace("\r\n", "\n"), flags=re.MULTILINE).strip()


def is_by_a_person(comment: Comment) -> bool:
    """Whether a person wrote it. With a personal token, `ours` is also true of what the token's owner wrote by hand."""
    return not comment.author.bot and not find_marker(comment.body)


async def remarks_in(comments: Iterable[Comment], can_write: CanWrite) -> tuple[Remark, ...]:
    """Return what people with write access said in these comments, masked, since a waiver repeats it."""
    return tuple(
        [
            Remark(by=comment.author.login, text=mask(text), url=comment.url)
            for comment in comments
            if is_by_a_person(comment) and (text := own_words(comment.body)) and await can_write(comment.author.login)
        ]
    )


async def objector(comment: Comment, can_write: CanWrite) -> str:
    """Return someone with write access who gave the comment a thumbs-down, if anyone did."""
    for reaction in comment.reactions:
        if reaction.content == "-1" and not reaction.login.endswith("[bot]") and await can_write(reaction.login):
            return reaction.login
    return ""
