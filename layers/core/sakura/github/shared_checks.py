"""Check runs as what runs on different machines know of each other, when they share no store."""

from dataclasses import dataclass, field

from sakura.errors import Later
from sakura.github.reviews import GitHubCheckRuns
from sakura.text.lines import shorten

LEARNING_NAME = "Sakura Learning"
PAUSES = (1, 2, 4, 8, 15, *[30] * 29)
"""About 15 minutes. Past them, the earlier run is dead, or so far ahead that it will not publish at the same moment."""


@dataclass(frozen=True)
class SharedCheckRuns(GitHubCheckRuns):
    """Reviews of one commit take turns, in the order of their check runs' ids."""

    _waited: set[int] = field(default_factory=set)

    async def start(self, head: str, run: str, *, again: bool = False) -> int:
        """Start a check run. If it had to wait, raise Later, so that the step reads the pull request again."""
        ours = await super().start(head, run, again=again)
        if ours in self._waited or not await self._ahead_of(ours, head):
            return ours
        self._waited.add(ours)
        for pause in PAUSES:
            await self.remote.client.sleep(pause)
            if not (ahead := await self._ahead_of(ours, head)):
                break
        for dead in ahead:
            await self.complete(dead, "cancelled", "Superseded", "This run did not finish, and a newer one took over.")
        raise Later("another run was reviewing this commit")

    async def has_learned(self, head: str) -> bool:
        return bool(await self._listed(head, LEARNING_NAME))

    async def mark_learned(self, head: str, summary: str) -> None:
        """Note on a pull request's last commit that it was learned from, and what came of it."""
        output = {"title": "Learned from this pull request", "summary": shorten(summary, 10_000)}
        check_run = {"name": LEARNING_NAME, "head_sha": head, "conclusion": "success", "output": output}
        await self.remote.client.create(self.remote.path("check-runs"), check_run)

    async def _ahead_of(self, ours: int, head: str) -> list[int]:
        runs = await self._listed(head)
        return [run["id"] for run in runs if run["id"] < ours and run["status"] != "completed"]
