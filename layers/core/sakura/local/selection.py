"""Turns what someone asks to have reviewed into a change: the working tree, the index, a commit or a range."""

import re
from collections.abc import Collection

from sakura.errors import InputError
from sakura.local import commits
from sakura.local.differences import committed_differences, differences, staged_differences
from sakura.local.git import Git
from sakura.local.staged import STAGED, staged_but_not_on_disk, with_pending_index
from sakura.ports.files import MEMORY_FOLDER
from sakura.records.forge import Changes
from sakura.records.scope import Scope, ScopedChange

WORKING_TREE = "working-tree"
"""The revision that names the files as they are on the disk."""

_RANGE = re.compile(r"(.*?)\.{2,3}(.*)")


async def select(git: Git, scope: Scope) -> ScopedChange:
    if scope.staged + bool(scope.commit) + bool(scope.base) > 1:
        raise InputError("--staged, --commit and --base each say what to compare: give only one of them")
    git, head = await git.without_filters(), await commits.commit_named(git, "HEAD")
    branch = await commits.checked_out(git)
    if scope.staged:
        found = ScopedChange(scope=scope, branch=branch, changes=await _staged(git, head))
    elif scope.commit:
        commit = await commits.need_commit(git, scope.commit, "--commit")
        changes = await _between(git, await commits.before(git, commit), commit)
        found = ScopedChange(scope=scope, branch=branch, changes=changes)
    elif ends := _RANGE.fullmatch(scope.base or ""):
        last = await commits.need_commit(git, ends[2] or "HEAD", "--base")
        changes = await _between(git, await commits.merge_base(git, ends[1] or "HEAD", last), last)
        found = ScopedChange(scope=scope, branch=branch, changes=changes)
    else:
        found = await _working_tree(git, scope, branch, head)
    files = tuple(file for file in found.changes.files if scope.covers(file.path))
    return found.model_copy(update={"changes": found.changes.model_copy(update={"files": files})})


def need_paths(scope: Scope, files: Collection[str]) -> None:
    """Refuse a path that covers none of the files. It would pass for one with nothing wrong."""
    for path in scope.paths:
        if path and path not in files and not any(file.startswith(f"{path}/") for file in files):
            raise InputError(f"there is no file or folder {path!r} in the repository, or git ignores it")


async def _working_tree(git: Git, scope: Scope, branch: str, head: str | None) -> ScopedChange:
    """Compare the working files. If they hold no change, what is staged is taken instead, or else the last commit."""
    if head is None and scope.base:
        raise InputError(f"--base {scope.base}: this branch has no commit yet; leave --base out to review every file")
    tip = head or await commits.empty_tree(git)
    base, guessed = await _base(git, scope.base, head) if head else (tip, None)
    hidden = await staged_but_not_on_disk(await with_pending_index(git), tip)
    hidden = [path for path in hidden if scope.covers(path) and not path.startswith(MEMORY_FOLDER)]
    changes = await _on_disk(git, base, tip)
    found = ScopedChange(scope=scope, branch=branch, changes=changes, guessed_base=guessed, passed_over=tuple(hidden))
    # Memory that waits to be committed is not what anyone wants reviewed.
    only_memory = base == tip and all(file.path.startswith(MEMORY_FOLDER) for file in changes.files)
    if scope.base or (changes.files and not only_memory):
        return found
    if hidden:
        return ScopedChange(scope=scope, branch=branch, changes=await _staged(git, head), instead="staged")
    if head is None:
        return found
    changes = await _on_disk(git, await commits.before(git, head), head)
    return found.model_copy(update={"changes": changes, "instead": "last_commit"})


async def _base(git: Git, named: str | None, head: str) -> tuple[str, str | None]:
    """Return the commit that the work started from, and `ScopedChange.guessed_base`."""
    if named:
        return await commits.merge_base(git, named, head), None
    if default := await commits.default_branch(git):
        return await commits.merge_base(git, default.ref, head), None
    if (likely := await commits.likely_default_branch(git)) and (base := await git.ask("merge-base", likely.ref, head)):
        return base, likely.name
    return head, ""


async def _on_disk(git: Git, base: str, head: str) -> Changes:
    files, messages = await differences(git, base), await commits.messages(git, base, head)
    return Changes(base=base, head=head, revision=WORKING_TREE, files=tuple(files), messages=messages)


async def _staged(git: Git, head: str | None) -> Changes:
    base = head or await commits.empty_tree(git)
    files = await staged_differences(await with_pending_index(git), base)
    return Changes(base=base, head=base, revision=STAGED, files=tuple(files))


async def _between(git: Git, base: str, head: str) -> Changes:
    files, messages = await committed_differences(git, base, head), await commits.messages(git, base, head)
    return Changes(base=base, head=head, revision=head, files=tuple(files), messages=messages)
