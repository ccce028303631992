"""A pull request: its state, reviews and threads in one query, and the files that it changes."""

from dataclasses import dataclass
from functools import partial

from sakura.change.readable import readable_hunk
from sakura.errors import NotFound, Refused, Superseded
from sakura.github.intent import read_intent
from sakura.github.nodes import COMMENT_FIELDS, PAGE_INFO, actor, all_nodes, nodes
from sakura.github.remote import Remote
from sakura.github.snapshots import Snapshots
from sakura.github.viewer import Viewer
from sakura.github.waiting import both, together
from sakura.ports import Json
from sakura.ports.files import Snapshot
from sakura.records.forge import ChangedFile, Changes, PostedReview, Pull, Reaction, Thread
from sakura.records.intent import Intent

LISTED_FILES, LISTED_COMMITS = 3000, 250

_REACTIONS = f"{PAGE_INFO} nodes {{ content user {{ login }} }}"
_REVIEWS = f"""{PAGE_INFO} nodes {{
  id {COMMENT_FIELDS} state commit {{ oid }} reactions(first: 100) {{ {_REACTIONS} }}
}}"""
_COMMENTS = f"{PAGE_INFO} nodes {{ {COMMENT_FIELDS} }}"
# Reactions are read on a thread's opening comment alone. On every comment, the query would cost 100 points, not 4.
_THREADS = f"""{PAGE_INFO} nodes {{
  id path line originalLine isOutdated isResolved resolvedBy {{ login }}
  comments(first: 100) {{ {_COMMENTS} }}
  opening: comments(first: 1) {{ nodes {{
    id diffHunk originalCommit {{ oid }} reactions(first: 100) {{ {_REACTIONS} }}
  }} }}
}}"""
PULL = f"""query($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{
    url defaultBranchRef {{ name target {{ oid }} }}
    pullRequest(number: $number) {{
      url title body state isDraft isCrossRepository changedFiles author {{ __typename login }}
      headRefName headRefOid baseRefName baseRefOid labels(first: 100) {{ nodes {{ name }} }}
      reviews(first: 100) {{ {_REVIEWS} }}
      reviewThreads(first: 100) {{ {_THREADS} }}
    }}
  }}
}}"""
MORE = {
    connection: f"""query($owner: String!, $name: String!, $number: Int!, $after: String) {{
      repository(owner: $owner, name: $name) {{
        pullRequest(number: $number) {{ {connection}(first: 100, after: $after) {{ {fields} }} }}
      }}
    }}"""
    for connection, fields in (("reviews", _REVIEWS), ("reviewThreads", _THREADS))
}
MORE_INSIDE = {
    connection: f"""query($id: ID!, $after: String) {{
      node(id: $id) {{ ... on {kind} {{ {connection}(first: 100, after: $after) {{ {fields} }} }} }}
    }}"""
    for kind, connection, fields in (
        ("PullRequestReviewThread", "comments", _COMMENTS),
        ("Reactable", "reactions", _REACTIONS),
    )
}
_THUMBS = {"THUMBS_UP": "+1", "THUMBS_DOWN": "-1"}
_STATUS = {"added": "added", "copied": "added", "removed": "deleted", "renamed": "renamed"}


@dataclass(frozen=True)
class GitHubPullRequest:
    remote: Remote
    number: int
    snapshots: Snapshots
    viewer: Viewer

    async def read(self) -> Pull:
        repository = await self.remote.query(f"pull request #{self.number}", PULL, number=self.number)
        if not (pull := repository.get("pullRequest")):
            raise NotFound(f"{self.remote.name} has no pull request #{self.number}")
        reviews, threads = await together(
            all_nodes(pull.get(connection), partial(self._more, connection)) for connection in MORE
        )
        return Pull(
            number=self.number,
            url=pull["url"],
            title=pull["title"],
            body=pull.get("body") or "",
            author=actor(pull.get("author")),
            state=pull["state"].lower(),
            draft=bool(pull.get("isDraft")),
            head=pull["headRefOid"],
            head_ref=pull["headRefName"],
            from_fork=bool(pull.get("isCrossRepository")),
            base=pull["baseRefOid"],
            base_ref=pull["baseRefName"],
            default_branch=repository["defaultBranchRef"]["name"],
            default_head=repository["defaultBranchRef"]["target"]["oid"],
            repository_url=repository["url"],
            changed_files=pull.get("changedFiles"),
            labels=tuple(label["name"] for label in nodes(pull.get("labels"))),
            reviews=tuple([await self._review(node) for node in reviews if node.get("state") != "PENDING"]),
            threads=tuple([await self._thread(node) for node in threads if nodes(node.get("comments"))]),
        )

    async def changes(self, pull: Pull) -> Changes:
        client = self.remote.client
        (listed, base), head = await both(both(self._files(), self._merge_base(pull)), self.snapshots.get(pull.head))
        if listed is None:
            return Changes(base=base, head=pull.head, revision=pull.head, files=(), complete=False)
        expected = len(listed) if pull.changed_files is None else pull.changed_files
        # The list is of whatever the head is now. Its blob ids tell, at no cost, whether that is still our head.
        if len(listed) != min(expected, LISTED_FILES) or not all(_is_in(head, file) for file in listed):
            current = await client.get(self._path())
            if (current["head"]["sha"], current["base"]["ref"]) != (pull.head, pull.base_ref):
                raise Superseded(f"pull request #{self.number} changed while its files were being listed")
        return Changes(
            base=base,
            head=pull.head,
            revision=pull.head,
            files=tuple(map(_changed_file, listed)),
            complete=expected <= len(listed) < LISTED_FILES,
        )

    async def changes_at(self, pull: Pull, commit: str) -> Changes:
        base = await self.snapshots.merge_base(pull.base, commit)
        return Changes(base=base, head=commit, revision=commit, files=(), complete=False)

    async def intent(self, pull: Pull) -> Intent:
        return await read_intent(self.remote, pull)

    async def describe(self, body: str) -> None:
        await self.remote.client.write("PATCH", self._path(), {"body": body})

    def _path(self, rest: str = "") -> str:
        return self.remote.path(f"pulls/{self.number}{rest}")

    async def _files(self) -> list[Json] | None:
        """List the changed files. None if GitHub gives up on the diff, as it will every time: the trees must tell."""
        try:
            return await self.remote.client.get_all(self._path("/files"))
        except Refused:
            return None

    async def _merge_base(self, pull: Pull) -> str:
        """Find the merge base: by comparison, or else as the newest parent outside the pull request's commits."""
        try:
            return await self.snapshots.merge_base(pull.base, pull.head)
        except Refused:
            commits = await self.remote.client.get_all(self._path("/commits"))
            own = {commit["sha"] for commit in commits}
            if len(commits) >= LISTED_COMMITS or pull.head not in own:
                raise
        parents: list[str] = [parent["sha"] for commit in commits for parent in commit["parents"]]
        return next(parent for parent in reversed(parents) if parent not in own)

    async def _more(self, connection: str, after: str) -> Json:
        what = f"pull request #{self.number}"
        repository = await self.remote.query(what, MORE[connection], number=self.number, after=after)
        page: Json = repository["pullRequest"][connection]
        return page

    async def _inside(self, node: Json, connection: str) -> list[Json]:
        """All of a list that is nested in a review, a thread or a comment."""

        async def more(after: str) -> Json:
            what = f"reading the {connection} of pull request #{self.number}"
            data = await self.remote.client.query(what, MORE_INSIDE[connection], id=node["id"], after=after)
            page: Json = data["node"][connection]
            return page

        return await all_nodes(node.get(connection), more)

    async def _review(self, node: Json) -> PostedReview:
        fields = dict(await self.viewer.comment(node), reactions=await self._thumbs(node))
        return PostedReview(**fields, commit=_oid(node.get("commit")))

    async def _thread(self, node: Json) -> Thread:
        first, *replies = await self._inside(node, "comments")
        opening = next(iter(nodes(node.get("opening"))), first)
        return Thread(
            id=node["id"],
            path=node["path"],
            line=None if node.get("isOutdated") else node.get("line"),
            original_line=node.get("originalLine"),
            original_commit=_oid(opening.get("originalCommit")),
            diff_hunk=readable_hunk(node["path"], opening.get("diffHunk") or ""),
            resolved=bool(node.get("isResolved")),
            resolved_by=actor(node["resolvedBy"]).login if node.get("resolvedBy") else "",
            comments=(
                (await self.viewer.comment(first)).model_copy(update={"reactions": await self._thumbs(opening)}),
                *[await self.viewer.comment(reply) for reply in replies],
            ),
        )

    async def _thumbs(self, node: Json) -> tuple[Reaction, ...]:
        return tuple(
            Reaction.model_validate({"content": _THUMBS[each["content"]], "login": actor(each.get("user")).login})
            for each in await self._inside(node, "reactions")
            if each["content"] in _THUMBS
        )


def _oid(commit: Json | None) -> str:
    return commit["oid"] if commit else ""


def _is_in(head: Snapshot, file: Json) -> bool:
    found = head.files.get(file["filename"])
    if file["status"] == "removed":
        return found is None
    return found is not None and file.get("sha") in (None, found.blob)


def _changed_file(file: Json) -> ChangedFile:
    status = _STATUS.get(file["status"], "modified")
    return ChangedFile.model_validate(
        {
            "path": file["filename"],
            "status": status,
            "old_path": file.get("previous_filename") if status == "renamed" else None,
            "patch": file.get("patch") or None,
        }
    )
