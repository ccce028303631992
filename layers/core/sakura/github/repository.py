"""One repository on GitHub, as the Repository and Forge ports."""

from urllib.parse import quote

from sakura.errors import Denied, NotFound
from sakura.github.client import Client
from sakura.github.issues import GitHubConversation, GitHubIssues
from sakura.github.memory import GitHubMemory
from sakura.github.proposal import Proposals
from sakura.github.pulls import GitHubPullRequest
from sakura.github.remote import Remote
from sakura.github.reviews import GitHubCheckRuns, GitHubReviews
from sakura.github.snapshots import ARCHIVE_BYTES, Snapshots
from sakura.github.viewer import Viewer
from sakura.github.waiting import KeyedLocks
from sakura.ports import Json
from sakura.ports.files import Snapshot
from sakura.ports.storage import Blobs
from sakura.records.forge import About

ABOUT = """query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) {
    url description isPrivate defaultBranchRef { name target { oid } }
    languages(first: 20, orderBy: {field: SIZE, direction: DESC}) { edges { size node { name } } }
  }
}"""


class GitHubRepository:
    """One repository on GitHub. Make one for each piece of work: it remembers who may write as long as it lives."""

    def __init__(self, client: Client, name: str, blobs: Blobs, *, archive_bytes: int = ARCHIVE_BYTES) -> None:
        self._remote = Remote(client, name)
        self._snapshots = Snapshots(self._remote, blobs, archive_bytes)
        self._viewer = Viewer(client)
        self._writers: dict[str, bool] = {}
        self._locks = KeyedLocks()
        self.check_runs = GitHubCheckRuns(self._remote)
        self.issues = GitHubIssues(self._remote)
        self.memory = GitHubMemory(self._remote, self._snapshots, Proposals(self._remote, self.can_write), self.about)

    async def about(self) -> About:
        repository = await self._remote.query("the default branch", ABOUT)
        if not (branch := repository.get("defaultBranchRef")):
            raise NotFound(f"{self._remote.name} is empty: push a first commit to it")
        languages = (repository.get("languages") or {}).get("edges") or []
        return About(
            url=repository["url"],
            description=repository.get("description") or "",
            private=repository.get("isPrivate", True),
            default_branch=branch["name"],
            default_head=branch["target"]["oid"],
            languages={edge["node"]["name"]: edge["size"] for edge in languages},
        )

    async def snapshot(self, revision: str, *, whole: bool = False) -> Snapshot:
        return await self._snapshots.get(revision, whole=whole)

    def pull_request(self, number: int) -> GitHubPullRequest:
        return GitHubPullRequest(self._remote, number, self._snapshots, self._viewer)

    def reviews(self, number: int) -> GitHubReviews:
        return GitHubReviews(self._remote, number)

    def conversation(self, number: int) -> GitHubConversation:
        return GitHubConversation(self._remote, number, self._viewer)

    async def can_write(self, login: str) -> bool:
        key = login.lower()
        async with self._locks.on(key):
            if key not in self._writers:
                self._writers[key] = bool(login) and await self._permission(login) in ("admin", "maintain", "write")
            return self._writers[key]

    async def subjects(self, after: str, head: str) -> dict[str, str]:
        compared = await self._remote.client.get(self._remote.path(f"compare/{after}...{head}"))
        return {commit["sha"]: commit["commit"]["message"].partition("\n")[0] for commit in compared["commits"]}

    async def merged(self, count: int) -> list[int]:
        found: list[Json] = []
        pages = self._remote.client.pages(self._remote.path("pulls"), state="closed", sort="updated", direction="desc")
        async for page in pages:
            found += [pull for pull in page if pull.get("merged_at")]
            found = sorted(found, key=lambda pull: (pull["merged_at"], pull["number"]), reverse=True)[:count]
            # The list is in order of the last update, and nothing was merged after its last update.
            if len(found) == count and all(pull["merged_at"] >= page[-1].get("updated_at", "") for pull in found):
                break
        return list(dict.fromkeys(pull["number"] for pull in found))

    async def _permission(self, login: str) -> str:
        try:
            answer = await self._remote.client.get(
                self._remote.path(f"collaborators/{quote(login, safe='')}/permission")
            )
        except (NotFound, Denied):  # a token that may only read is not told, and then trusts nobody
            return "none"
        return str(answer["permission"])
