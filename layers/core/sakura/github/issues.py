"""Issues, their labels, and the comments under an issue or a pull request."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sakura.errors import NotFound
from sakura.github.nodes import COMMENT_FIELDS, PAGE_INFO, actor, all_nodes
from sakura.github.remote import Remote
from sakura.github.viewer import Viewer
from sakura.ports import Json
from sakura.records import now
from sakura.records.forge import Comment, IssueText

SEARCH_TERMS = 6
"""GitHub takes five operators in a search."""
SEARCH_CHARACTERS = 256
SEARCH_RESULTS = 30

_COMMENTS = f"comments(first: 100, after: $after) {{ {PAGE_INFO} nodes {{ {COMMENT_FIELDS} }} }}"
CONVERSATION = f"""query($owner: String!, $name: String!, $number: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    issueOrPullRequest(number: $number) {{ ... on Issue {{ {_COMMENTS} }} ... on PullRequest {{ {_COMMENTS} }} }}
  }}
}}"""


@dataclass(frozen=True)
class GitHubIssues:
    remote: Remote

    async def read(self, number: int) -> IssueText:
        return _issue(await self.remote.client.get(self.remote.path(f"issues/{number}")))

    async def search(self, words: Sequence[str]) -> list[IssueText]:
        if not (query := search_query(self.remote.name, words)):
            return []
        found = await self.remote.client.get("/search/issues", q=query, per_page=SEARCH_RESULTS)
        return [_issue(item) for item in found["items"] if not item.get("pull_request") and self._is_ours(item)]

    async def labels(self) -> dict[str, str]:
        labels = await self.remote.client.get_all(self.remote.path("labels"))
        return {label["name"]: label.get("description") or "" for label in labels}

    async def add_labels(self, number: int, labels: Sequence[str]) -> None:
        if labels:
            await self.remote.client.write("POST", self.remote.path(f"issues/{number}/labels"), {"labels": [*labels]})

    def _is_ours(self, item: Json) -> bool:
        home = item.get("repository_url")
        return not home or home.lower().endswith(f"/{self.remote.name.lower()}")


@dataclass(frozen=True)
class GitHubConversation:
    remote: Remote
    number: int
    viewer: Viewer

    async def comments(self) -> list[Comment]:
        return [await self.viewer.comment(node) for node in await all_nodes(await self._page(None), self._page)]

    async def post(self, body: str) -> Comment:
        posted = await self.remote.client.create(self.remote.path(f"issues/{self.number}/comments"), {"body": body})
        return Comment(
            id=posted["id"],
            author=actor(posted.get("user")),
            body=body,
            url=posted.get("html_url") or "",
            created_at=posted.get("created_at") or now(),
            ours=True,
        )

    async def update(self, comment: int, body: str) -> None:
        await self.remote.client.write("PATCH", self.remote.path(f"issues/comments/{comment}"), {"body": body})

    async def acknowledge(self, comment: int, *, in_thread: bool) -> None:
        path = self.remote.path(f"{'pulls' if in_thread else 'issues'}/comments/{comment}/reactions")
        await self.remote.client.write("POST", path, {"content": "eyes"})

    async def _page(self, after: str | None) -> Json:
        what = f"the comments under #{self.number}"
        repository = await self.remote.query(what, CONVERSATION, number=self.number, after=after)
        if not (subject := repository.get("issueOrPullRequest")):
            raise NotFound(f"{self.remote.name} has no issue or pull request #{self.number}")
        page: Json = subject["comments"]
        return page


def search_query(repository: str, words: Sequence[str]) -> str:
    """Build a search in which every word is only a word. Empty if there is none to look for."""
    scope = f"repo:{repository} is:issue "
    terms: list[str] = []
    for word in words:
        # A qualifier needs its colon, and an operator its capitals.
        parts = re.findall(r"\w+", word.lower())
        term = " ".join(parts)
        if len(parts) > 1 or term in ("and", "or", "not"):
            term = f'"{term}"'
        fits = len(scope + " OR ".join([*terms, term])) <= SEARCH_CHARACTERS
        if parts and fits and term not in terms and len(terms) < SEARCH_TERMS:
            terms.append(term)
    return scope + " OR ".join(terms) if terms else ""


def _issue(issue: Json) -> IssueText:
    return IssueText(
        number=issue["number"],
        url=issue.get("html_url") or "",
        title=issue["title"],
        body=issue.get("body") or "",
        author=actor(issue.get("user")),
        state=issue.get("state") or "open",
        labels=tuple(label if isinstance(label, str) else label["name"] for label in issue.get("labels") or []),
    )
