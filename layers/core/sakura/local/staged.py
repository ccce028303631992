"""What is staged: the index as a snapshot, and how it differs from HEAD and from the working files."""

import os
from dataclasses import replace
from pathlib import Path

from sakura.errors import InputError
from sakura.local.commits import MODES, CommitSnapshot, missing_blobs
from sakura.local.disk import filtered_files
from sakura.local.git import Git, path_name

STAGED = "staged"
"""The revision that names the files as the index has them."""


async def with_pending_index(git: Git) -> Git:
    """Return git with the index that is about to be committed.

    For `git commit -a` and `git commit FILE` that is a temporary one, which git names to its hooks.
    """
    if not (named := os.environ.get("GIT_INDEX_FILE")):
        return git
    index, own = Path(named).resolve(), await git.ask("rev-parse", "--absolute-git-dir")
    return replace(git, index=index) if own and index.parent == Path(own).resolve() else git


async def staged_snapshot(git: Git) -> CommitSnapshot:
    """Snapshot the index, without filtered files."""
    filtered, listed = await filtered_files(git), {}
    for record in await git.records("ls-files", "-z", "--stage"):
        facts, _, raw = record.partition(b"\t")
        mode, blob, stage = facts.split()
        if stage != b"0":
            raise InputError(f"{path_name(raw)} has a merge conflict; resolve it and `git add` it first")
        if raw not in filtered:
            listed[path_name(raw)] = blob.decode(), MODES.get(mode, "file")
    return await CommitSnapshot.listing(git, listed, await missing_blobs(git, "HEAD"))


async def staged_but_not_on_disk(git: Git, head: str) -> list[str]:
    """Return the files with a staged change that the working file does not hold as it is."""
    names = "-z", "--name-only", "--ignore-submodules"
    staged = await git.records(
        "diff-index", "--cached", "--ita-invisible-in-index", "--diff-filter=du", *names, head, "--"
    )
    if not staged:
        return []
    # With --name-only, git would also list a file that was only touched.
    counted = await git.records("diff-files", "-z", "--numstat", "--no-ext-diff", "--no-textconv")
    edited = {record.split(b"\t", 2)[2] for record in counted if not record.startswith(b"0\t0\t")}
    return sorted(map(path_name, edited.intersection(staged) - (await filtered_files(git)).keys()))
