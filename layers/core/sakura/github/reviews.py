"""What a review writes: the review itself, replies, resolved threads and its check run."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sakura.errors import Denied, NotFound
from sakura.github.remote import Remote
from sakura.ports import Json
from sakura.records.forge import Conclusion, InlineComment, Thread
from sakura.text.lines import shorten

CHECK_NAME = "Sakura Review"
TITLE_CHARACTERS = 255
SUMMARY_BYTES = 65_535
_NOT_REVIEWED = ("skipped", "action_required", "cancelled")
RESOLVE = "mutation($thread: ID!) { resolveReviewThread(input: {threadId: $thread}) { thread { id } } }"
REOPEN = "mutation($thread: ID!) { unresolveReviewThread(input: {threadId: $thread}) { thread { id } } }"


@dataclass(frozen=True)
class GitHubReviews:
    remote: Remote
    number: int

    async def post(self, commit: str, body: str, comments: Sequence[InlineComment]) -> int:
        review = {"commit_id": commit, "body": body, "event": "COMMENT", "comments": list(map(_anchored, comments))}
        return int((await self.remote.client.create(self._path("reviews"), review))["id"])

    async def update(self, review: int, body: str) -> None:
        await self.remote.client.write("PUT", self._path(f"reviews/{review}"), {"body": body})

    async def reply(self, thread: Thread, body: str) -> None:
        await self.remote.client.create(self._path(f"comments/{thread.comments[0].id}/replies"), {"body": body})

    async def resolve(self, thread: Thread) -> None:
        await self.remote.client.mutate("resolving a review thread", RESOLVE, repeatable=True, thread=thread.id)

    async def reopen(self, thread: Thread) -> None:
        await self.remote.client.mutate("reopening a review thread", REOPEN, repeatable=True, thread=thread.id)

    def _path(self, rest: str) -> str:
        return self.remote.path(f"pulls/{self.number}/{rest}")


@dataclass(frozen=True)
class GitHubCheckRuns:
    remote: Remote

    async def start(self, head: str, run: str, *, again: bool = False) -> int:
        for check_run in await self._listed(head) if again else ():
            if check_run.get("external_id") == run:
                return int(check_run["id"])
        check_run = {"name": CHECK_NAME, "head_sha": head, "status": "in_progress", "external_id": run}
        return int((await self.remote.client.create(self.remote.path("check-runs"), check_run))["id"])

    async def complete(self, check_run: int, conclusion: Conclusion, title: str, summary: str) -> None:
        output = {"title": shorten(title, TITLE_CHARACTERS), "summary": _fitted(summary or title)}
        result = {"status": "completed", "conclusion": conclusion, "output": output}
        await self.remote.client.write("PATCH", self.remote.path(f"check-runs/{check_run}"), result)

    async def has_result(self, head: str) -> bool:
        with suppress(Denied, NotFound):  # a token that has no check runs, or a commit that was pushed away
            return any(run.get("conclusion") not in _NOT_REVIEWED for run in await self._listed(head))
        return False

    async def _listed(self, head: str, name: str = CHECK_NAME) -> list[Json]:
        path = self.remote.path(f"commits/{head}/check-runs")
        pages = self.remote.client.pages(path, key="check_runs", check_name=name, filter="all")
        return [run async for page in pages for run in page]


def _anchored(comment: InlineComment) -> Json:
    fields: Json = {"path": comment.path, "body": comment.body, "line": comment.line, "side": comment.side}
    if comment.start_line is not None and comment.start_line < comment.line:
        fields |= {"start_line": comment.start_line, "start_side": comment.side}
    return fields


def _fitted(summary: str) -> str:
    """Cut a check run's text to its limit, which GitHub counts in bytes: three for a Chinese character."""
    data = summary.encode()
    return summary if len(data) <= SUMMARY_BYTES else data[: SUMMARY_BYTES - 3].decode(errors="ignore") + "…"
