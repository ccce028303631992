"""Commits under `.sakura/`: to the default branch, or to `sakura/memory` where people must merge them."""

import base64
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass

from sakura.errors import Conflict, Denied, InputError, Later, NotFound, Refused, Unavailable
from sakura.github.overlay import Overlay, overlay
from sakura.github.proposal import Proposal, Proposals
from sakura.github.remote import Remote
from sakura.github.snapshots import Snapshots
from sakura.github.trees import tree_entry
from sakura.github.waiting import together
from sakura.ports import Json
from sakura.ports.files import MEMORY_BRANCH, MEMORY_FOLDER, Commit, MemoryView, Snapshot
from sakura.ports.snapshots import HeldSnapshot, blob_id
from sakura.records.forge import About

ATTEMPTS = 6
FROZEN_SECONDS = 900
COMMIT = "mutation($input: CreateCommitOnBranchInput!) { createCommitOnBranch(input: $input) { commit { oid } } }"
_PROTECTED = re.compile(r"rule violation|protected branch|branch protection|through a pull request|status check", re.I)


@dataclass(frozen=True)
class Branches:
    """The default branch and `sakura/memory` at one moment."""

    about: About
    proposal: Proposal
    snapshot: Snapshot

    @property
    def revision(self) -> str:
        return self.proposal.waiting or self.about.default_head


@dataclass(frozen=True)
class GitHubMemory:
    remote: Remote
    snapshots: Snapshots
    proposals: Proposals
    about: Callable[[], Awaitable[About]]

    async def read(self, *, propose: bool = False) -> MemoryView:
        now = await self._look()
        proposed = propose or now.proposal.waiting is not None
        return MemoryView(now.revision, now.snapshot, proposed, now.proposal.url, now.proposal.frozen)

    async def commit(self, base: MemoryView, subject: str, files: Mapping[str, str | None]) -> Commit:
        contents = {_checked(path): None if text is None else text.encode() for path, text in files.items()}
        propose, attempt = base.proposed, 0
        while True:
            attempt += 1
            now = await self._look()
            changes = {path: data for path, data in contents.items() if _id(data) != _id_in(now.snapshot, path)}
            if not changes:  # as after our own commit, when its answer was lost
                if now.proposal.waiting and not now.proposal.url:
                    await self.proposals.open(now.about.default_branch)
                return Commit(now.revision, f"{now.about.url}/blob/{now.revision}")
            _require_writable(base, now, contents)
            try:
                revision = await self._write(now, " ".join(subject.split()), changes, propose=propose)
            except (Conflict, NotFound, Unavailable):  # NotFound: the branch was merged and deleted
                if attempt >= ATTEMPTS:
                    raise
                await self.remote.client.sleep(0.1 * attempt)
            except (Denied, Refused) as refusal:
                if propose or not _PROTECTED.search(str(refusal)):
                    raise
                propose = True
            else:
                return Commit(revision, f"{now.about.url}/blob/{revision}")

    async def _look(self) -> Branches:
        # In this order, a proposal that is merged between the two reads is still seen in one of them.
        proposal = await self.proposals.current()
        about = await self.about()
        if not proposal.waiting:
            return Branches(about, proposal, await self.snapshots.get(about.default_head))
        fork = await self.snapshots.merge_base(about.default_head, proposal.waiting)
        default, branch, common = await together(map(self.snapshots.get, (about.default_head, proposal.waiting, fork)))
        return Branches(about, proposal, await overlay(common, default, branch))

    async def _write(self, now: Branches, subject: str, changes: Mapping[str, bytes | None], *, propose: bool) -> str:
        about, proposal = now.about, now.proposal
        if not (propose or proposal.waiting):
            message = {"headline": subject, "body": "[skip ci]"}
            return await self._commit(about.default_branch, about.default_head, message, changes)
        parent = now.revision
        if not proposal.waiting:
            await self.proposals.start(proposal, parent)
        elif isinstance(now.snapshot, Overlay) and now.snapshot.behind:
            parent = await self._catch_up(now, now.snapshot)
        # No `[skip ci]` here: required checks would never report, and the pull request could not be merged.
        revision = await self._commit(MEMORY_BRANCH, parent, {"headline": subject}, changes)
        if not proposal.url:
            await self.proposals.open(about.default_branch)
        return revision

    async def _commit(
        self, branch: str, parent: str, message: Mapping[str, str], changes: Mapping[str, bytes | None]
    ) -> str:
        additions = [
            {"path": path, "contents": base64.b64encode(data).decode()}
            for path, data in changes.items()
            if data is not None
        ]
        deletions = [{"path": path} for path, data in changes.items() if data is None]
        commit = {
            "branch": {"repositoryNameWithOwner": self.remote.name, "branchName": branch},
            "expectedHeadOid": parent,
            "message": message,
            "fileChanges": {"additions": additions, "deletions": deletions},
        }
        what = f"a commit to {branch} of {self.remote.name}"
        data = await self.remote.client.mutate(what, COMMIT, repeatable=False, input=commit)
        return str(data["createCommitOnBranch"]["commit"]["oid"])

    async def _catch_up(self, now: Branches, merged: Overlay) -> str:
        """Merge the default branch into the proposal, so that it builds on people's edits and stays mergeable."""
        client, path, about = self.remote.client, self.remote.path, now.about
        tree = (await client.get(path(f"git/commits/{about.default_head}")))["tree"]
        if merged.waiting:
            entries = [await _tree_entry(name, source) for name, source in merged.waiting.items()]
            tree = await client.write("POST", path("git/trees"), {"base_tree": tree["sha"], "tree": entries})
        message = f"chore(sakura): merge {about.default_branch} into {MEMORY_BRANCH}"
        parents = [now.revision, about.default_head]
        merge = await client.write(
            "POST", path("git/commits"), {"message": message, "tree": tree["sha"], "parents": parents}
        )
        try:
            await client.write("PATCH", path(f"git/refs/heads/{MEMORY_BRANCH}"), {"sha": merge["sha"], "force": False})
        except Refused as refusal:
            if re.search("fast.forward", str(refusal)):
                raise Conflict(f"{MEMORY_BRANCH} has moved") from refusal
            raise
        return str(merge["sha"])


def _checked(path: str) -> str:
    parts = path.lower().split("/")
    if not path.startswith(MEMORY_FOLDER) or {"", ".", "..", ".git"} & set(parts) or re.search(r"[\\\x00-\x1f]", path):
        raise InputError(f"{path!r} is not a file under {MEMORY_FOLDER}, and Sakura commits nowhere else")
    return path


def _require_writable(base: MemoryView, now: Branches, paths: Iterable[str]) -> None:
    if edited := [path for path in paths if _id_in(base.snapshot, path) != _id_in(now.snapshot, path)]:
        raise Conflict(f"{', '.join(edited)} changed on GitHub meanwhile")
    if now.proposal.frozen:
        raise Later(f"memory waits until {now.proposal.url} is merged, since it is approved or queued", FROZEN_SECONDS)


async def _tree_entry(path: str, source: Snapshot) -> Json:
    """A file as the git data API takes it. Text that we merged ourselves is not yet a blob on GitHub."""
    if isinstance(source, HeldSnapshot):
        return {"path": path, "mode": "100644", "type": "blob", "content": (await source.read([path]))[path].decode()}
    return tree_entry(path, source.files.get(path))


def _id(data: bytes | None) -> str | None:
    return None if data is None else blob_id(data)


def _id_in(snapshot: Snapshot, path: str) -> str | None:
    file = snapshot.files.get(path)
    return file.blob if file else None
