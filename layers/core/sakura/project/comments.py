"""Keeps one comment for each topic under an issue or a pull request, however often a step runs."""

from sakura.ports.forge import Conversation
from sakura.records import Stored
from sakura.text.lines import shorten
from sakura.text.markdown import BODY_LIMIT, marker, read_marker


class CommentMark(Stored):
    key: str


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
