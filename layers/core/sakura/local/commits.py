"""Commits in a local repository: their files, and which of them a change starts from."""

import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from sakura.errors import InputError
from sakura.local.git import Git, path_name
from sakura.ports.files import Mode, TreeFile

MODES: dict[bytes, Mode] = {b"100755": "executable", b"120000": "symlink", b"160000": "submodule"}
_USUAL_DEFAULTS = ("main", "master")
_OTHER_DEFAULTS = ("develop", "development", "dev", "trunk", "default", "main", "master")
_DEEPEN = "this is a shallow clone, which lacks {what}; run `git fetch --unshallow` (in Actions: `fetch-depth: 0`)"


@dataclass(frozen=True)
class CommitSnapshot:
    git: Git
    files: Mapping[str, TreeFile]
    missing: frozenset[str] = frozenset()
    """The blobs that a partial clone lacks. They are never read, since git would fetch each by itself."""
    whole = True

    @classmethod
    async def of(cls, git: Git, revision: str) -> Self:
        listed = {}
        for record in await git.records("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", revision):
            facts, _, path = record.partition(b"\t")
            mode, _, blob = facts.split()
            listed[path_name(path)] = blob.decode(), MODES.get(mode, "file")
        return await cls.listing(git, listed, await missing_blobs(git, revision))

    @classmethod
    async def listing(cls, git: Git, listed: Mapping[str, tuple[str, Mode]], missing: frozenset[str]) -> Self:
        """Make the snapshot of these paths, each with its blob and mode."""
        sizes = await _sizes(git, {blob for blob, mode in listed.values() if mode != "submodule"} - missing)
        files = {path: TreeFile(blob, sizes.get(blob, 0), mode) for path, (blob, mode) in listed.items()}
        return cls(git, files, missing)

    async def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        wanted = {path: file.blob for path in paths if (file := self.files.get(path)) and file.mode != "submodule"}
        wanted = {path: blob for path, blob in wanted.items() if blob not in self.missing}
        if not wanted:
            return {}
        request = "".join(f"{blob}\n" for blob in wanted.values()).encode()
        answer = io.BytesIO(await self.git.run("cat-file", "--batch", stdin=request))
        contents = {}
        for path in wanted:
            size = answer.readline().split()[-1]
            if size.isdigit():
                contents[path] = answer.read(int(size))
                answer.readline()
        return contents


async def missing_blobs(git: Git, revision: str) -> frozenset[str]:
    """Return the blobs of a revision that a partial clone has not fetched, without fetching them."""
    listing = await git.ask("rev-list", "--objects", "--missing=print", "--quiet", f"{revision}^{{tree}}", "--")
    return frozenset(line.removeprefix("?") for line in (listing or "").splitlines())


async def _sizes(git: Git, blobs: Iterable[str]) -> dict[str, int]:
    request = "".join(f"{blob}\n" for blob in blobs).encode()
    answer = await git.run("cat-file", "--batch-check=%(objectname) %(objectsize)", "--buffer", stdin=request)
    return {blob: int(size) for blob, size in map(str.split, answer.decode().splitlines()) if size.isdigit()}


class Branch(NamedTuple):
    name: str
    ref: str


async def default_branch(git: Git) -> Branch | None:
    """The default branch: the one that the remote names; failing that, main, then master."""
    patterns = [f"refs/{place}/{name}" for name in _USUAL_DEFAULTS for place in ("remotes/origin", "heads")]
    listing = await git.ask("for-each-ref", "--format=%(refname) %(symref)", "refs/remotes/*/HEAD", *patterns)
    refs = dict(line.split(" ") for line in (listing or "").splitlines())
    for ref in sorted(refs, key=lambda ref: ref != "refs/remotes/origin/HEAD"):
        if ref.endswith("/HEAD") and refs[ref]:
            return Branch(refs[ref].removeprefix(ref.removesuffix("HEAD")), refs[ref])
    return next((Branch(ref.rpartition("/")[2], ref) for ref in patterns if ref in refs), None)


async def likely_default_branch(git: Git) -> Branch | None:
    """Guess the default branch where nothing names it: one with a common name, or else the only other one."""
    listing = await git.ask("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes") or ""
    # Later wins: a remote's branch over a local one, and origin's over any other.
    refs = sorted(listing.splitlines(), key=lambda ref: (ref.startswith("refs/remotes/origin/"), ref))
    by_name = {re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref): ref for ref in refs}
    others = by_name.keys() - {"HEAD", await checked_out(git)}
    names = [await git.ask("config", "init.defaultBranch"), *_OTHER_DEFAULTS, *(others if len(others) == 1 else ())]
    return next((Branch(name, by_name[name]) for name in names if name and name in by_name), None)


async def checked_out(git: Git) -> str:
    """The name of the current branch, or the commit of a detached HEAD."""
    return await git.ask("symbolic-ref", "--quiet", "--short", "HEAD") or await commit_named(git, "HEAD") or ""


async def commit_named(git: Git, name: str) -> str | None:
    return await git.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")


async def need_commit(git: Git, name: str, option: str) -> str:
    # A clone has most branches only under the remote's name.
    if commit := await commit_named(git, name) or await commit_named(git, f"origin/{name}"):
        return commit
    raise InputError(f"{option} {name}: there is no such branch, tag or commit here; check its name, or fetch it")


async def messages(git: Git, base: str, head: str) -> str:
    """The messages of the last few commits since `base`, the oldest first."""
    if base == head:
        return ""
    options = "--max-count=20", "--reverse", "--no-merges", "--no-commit-header", "--encoding=UTF-8", "--format=%B"
    return (await git.run("rev-list", *options, head, f"^{base}")).decode(errors="replace").strip()


async def empty_tree(git: Git) -> str:
    """The id of the empty tree, which comes before the first commit. Git knows it without its being stored."""
    return (await git.run("hash-object", "-t", "tree", "--stdin")).decode().strip()


async def merge_base(git: Git, name: str, head: str) -> str:
    if base := await git.ask("merge-base", await need_commit(git, name, "--base"), head):
        return base
    name = name.removeprefix("refs/heads/").removeprefix("refs/remotes/")
    if await git.ask("rev-parse", "--is-shallow-repository") == "true":
        raise InputError(_DEEPEN.format(what=f"the commit where HEAD left {name}"))
    raise InputError(f"HEAD and {name} have no commit in common; name another with --base")


async def before(git: Git, commit: str) -> str:
    """The first parent, or the empty tree for a first commit."""
    if parent := await commit_named(git, f"{commit}^"):
        return parent
    headers = (await git.run("cat-file", "commit", commit)).partition(b"\n\n")[0]
    if b"\nparent " in headers:
        raise InputError(_DEEPEN.format(what="the commit before the last, to compare it with"))
    return await empty_tree(git)
