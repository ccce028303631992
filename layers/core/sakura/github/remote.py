"""One repository's address on GitHub, which every part of the adapter talks through."""

import re
from dataclasses import dataclass

from sakura.errors import InputError, NotFound
from sakura.github.client import Client
from sakura.ports import Json


@dataclass(frozen=True)
class Remote:
    client: Client
    name: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w-]+/(?!\.\.?$)[\w.-]+", self.name, re.ASCII):
            raise InputError(f"{self.name!r} is not a repository: write it as OWNER/REPO")

    @property
    def owner(self) -> str:
        return self.name.partition("/")[0]

    def path(self, rest: str) -> str:
        return f"/repos/{self.name}/{rest}"

    def key(self, rest: str) -> str:
        """Where something of this repository is kept in the blobs."""
        return f"{self.name.lower()}/{rest}"

    async def query(self, what: str, document: str, /, **variables: object) -> Json:
        """The `repository` of a query that takes `$owner` and `$name`."""
        owner, name = self.name.split("/")
        data = await self.client.query(f"reading {what} of {self.name}", document, owner=owner, name=name, **variables)
        repository: Json | None = data.get("repository")
        if repository is None:
            raise NotFound(f"GitHub has no repository {self.name}, or the token or the App may not see it")
        return repository
