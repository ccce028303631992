"""Getting a thing done exactly once, although any attempt may fail or lose its answer."""

import asyncio
from collections.abc import Awaitable, Callable

from sakura.errors import Later, Unavailable
from sakura.markdown import BODY_LIMIT, marker, read_marker
from sakura.ports.forge import Conversation
from sakura.ports.progress import Progress, silent
from sakura.records import Stored
from sakura.text import shorten

RETRY_PAUSES = (0.2, 1, 3)


class CommentMark(Stored):
    key: str


async def retrying[T](step: Callable[[], Awaitable[T]], progress: Progress = silent) -> T:
    """Do for a step in the terminal what the state machine does in the cloud: wait, and try again."""
    pauses = list(RETRY_PAUSES)
    while True:
        try:
            return await step()
        except Later as later:
            progress(f"Waiting {later.seconds:.0f} s: {later}")
            await asyncio.sleep(later.seconds)
        except Unavailable:
            if not pauses:
                raise
            await asyncio.sleep(pauses.pop(0))


async def upsert_comment(conversation: Conversation, key: str, body: str) -> None:
    """Post the one comment on this topic, or bring it up to date."""
    topic = CommentMark(key=key)
    text = shorten(f"{marker('topic', topic)}\n\n{body}", BODY_LIMIT)
    for comment in await conversation.comments():
        if comment.ours and read_marker(comment.body, "topic", CommentMark) == topic:
            if comment.body != text:
                await conversation.update(comment.id, text)
            return
    await conversation.post(text)
