"""GitHub's JSON for people, comments and lists, as our records."""

from collections.abc import Awaitable, Callable

from sakura.ports import Json
from sakura.records.forge import Actor

COMMENT_FIELDS = "fullDatabaseId body url createdAt viewerDidAuthor author { __typename login }"
PAGE_INFO = "pageInfo { hasNextPage endCursor }"


def actor(user: Json | None) -> Actor:
    """Read a user from REST, or from GraphQL, which leaves `[bot]` out. A deleted account is null in both."""
    if not user:
        return Actor(login="ghost")
    login = user["login"]
    bot = "Bot" in (user.get("__typename"), user.get("type")) or login.endswith("[bot]")
    return Actor(login=login.removesuffix("[bot]") + "[bot]" if bot else login, bot=bot)


def nodes(connection: Json | None) -> list[Json]:
    return [node for node in (connection or {}).get("nodes") or [] if node]


async def all_nodes(connection: Json | None, after: Callable[[str], Awaitable[Json]]) -> list[Json]:
    """The nodes of a first page, and of every page that `after(cursor)` gives."""
    found = nodes(connection)
    while connection and (page := connection.get("pageInfo")) and page["hasNextPage"]:
        connection = await after(page["endCursor"])
        found += nodes(connection)
    return found
