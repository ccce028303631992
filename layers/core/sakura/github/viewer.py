"""Tells which comments were written with the credentials that we hold."""

import asyncio
from contextlib import suppress

from sakura.errors import Denied, Refused
from sakura.github.client import Client
from sakura.github.nodes import actor
from sakura.ports import Json
from sakura.records import now
from sakura.records.forge import Comment

VIEWER = "query { viewer { login } }"


class Viewer:
    """GitHub does not promise that `viewerDidAuthor` is true for an App or a workflow, so the login is compared too."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._lock = asyncio.Lock()
        self._login: str | None = None

    async def comment(self, node: Json) -> Comment:
        """Make a Comment of a node with COMMENT_FIELDS."""
        author, body = actor(node.get("author")), node.get("body") or ""
        ours = bool(node.get("viewerDidAuthor"))
        # Most comments are by people and hold no marker, and cost no request for the login.
        if not ours and (author.bot or "<!-- sakura:" in body):
            login = await self._own_login()
            ours = author.login.lower() in (login, f"{login}[bot]")
        return Comment(
            id=int(node["fullDatabaseId"]),
            author=author,
            body=body,
            url=node.get("url") or "",
            created_at=node.get("createdAt") or now(),
            ours=ours,
        )

    async def _own_login(self) -> str:
        async with self._lock:
            if self._login is None:
                login = ""
                with suppress(Denied, Refused):
                    login = (await self._client.query("asking whose token this is", VIEWER))["viewer"]["login"]
                self._login = login.lower()
            return self._login
