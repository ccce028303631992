"""How the working tree, the index or a commit differs from a commit."""

import asyncio
import codecs
import os
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sakura.local.disk import MAX_HASHED_BYTES, filtered_files, untracked_files
from sakura.local.git import Git, path_name
from sakura.records.forge import ChangedFile
from sakura.text.secret_files import is_secret_file

_DIFF = (
    *("--patch", "--unified=3", "--find-renames", "-l3000"),
    *("--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=dirty", "--submodule=short"),
)


async def differences(git: Git, base: str) -> list[ChangedFile]:
    """Compare the working tree, with untracked files counted as if they had been added."""
    untracked, filtered = await asyncio.gather(untracked_files(git), filtered_files(git))
    unopened = {
        raw
        for raw in untracked
        if raw in filtered or is_secret_file(path_name(raw)) or _size(git.folder / os.fsdecode(raw)) > MAX_HASHED_BYTES
    }
    with tempfile.TemporaryDirectory(prefix="sakura-") as scratch:
        if small := [raw for raw in untracked if raw not in unopened]:
            git = await _with_files(git, small, Path(scratch, "index"), id_length=len(base))
        files = await _diff(git, "diff-index", base)
    for name in map(path_name, unopened):
        files[name] = ChangedFile(path=name, status="modified" if name in files else "added")
    # With the filter off, git has compared plain text with what is stored, so even an untouched file differs.
    return _with_filtered_closed(files, filtered)


async def staged_differences(git: Git, base: str) -> list[ChangedFile]:
    files = await _diff(git, "diff-index", "--cached", "--ita-invisible-in-index", base)
    return _with_filtered_closed(files, await filtered_files(git))


async def committed_differences(git: Git, base: str, head: str) -> list[ChangedFile]:
    return _with_filtered_closed(await _diff(git, "diff-tree", "-r", base, head), await filtered_files(git))


async def _diff(git: Git, command: str, *compared: str) -> dict[str, ChangedFile]:
    # Git calls a file past this size binary, which keeps its patch out of memory.
    git = replace(git, config={**git.config, "core.bigFileThreshold": str(MAX_HASHED_BYTES)})
    return _parse(await git.run(command, *_DIFF, *compared, "--"))


def _with_filtered_closed(files: dict[str, ChangedFile], filtered: dict[bytes, str]) -> list[ChangedFile]:
    names = {path_name(raw): name for raw, name in filtered.items()}
    return [
        file.model_copy(update={"patch": None, "filter": names[path]}) if path in names else file
        for path, file in sorted(files.items())
    ]


def _size(file: Path) -> int:
    try:
        return file.lstat().st_size
    except OSError:
        return 0


async def _with_files(git: Git, untracked: list[bytes], index: Path, id_length: int) -> Git:
    """Lists the files in a copy of the index, so that git finds a rename even if nobody ran `git add`.

    An entry with no timestamp is out of date, so git reads the file and never looks for the made-up id.
    """
    with suppress(FileNotFoundError):
        # The copy keeps its time, by which git tells the files that it cannot trust to be untouched.
        shutil.copy2(git.folder / (await git.ask("rev-parse", "--git-path", "index") or ""), index)
    git = replace(git, index=index)
    entries = b"".join(b"100644 %b\t%b\0" % (b"1" * id_length, raw) for raw in untracked)
    await git.run("update-index", "--add", "--replace", "-z", "--index-info", stdin=entries)
    return git


def _parse(output: bytes) -> dict[str, ChangedFile]:
    files: dict[str, ChangedFile] = {}
    for section in re.split(rb"^diff --git ", output, flags=re.MULTILINE)[1:]:
        headers, first, hunks = section.partition(b"\n@@ ")
        file = _changed_file(headers, (b"@@ " + hunks).decode(errors="replace") if first else None)
        # A file that became a link, or the reverse, is printed as deleted and then as added.
        files[file.path] = ChangedFile(path=file.path, status="modified") if file.path in files else file
    return files


def _changed_file(headers: bytes, patch: str | None) -> ChangedFile:
    if rename := re.search(rb"^rename from (.*)\nrename to (.*)", headers, re.MULTILINE):
        return ChangedFile(path=_unquoted(rename[2]), status="renamed", old_path=_unquoted(rename[1]), patch=patch)
    # `a/NAME b/NAME`: a name may hold spaces, but the two halves are equally long.
    names = headers.partition(b"\n")[0]
    path = _unquoted(names[: len(names) // 2]).removeprefix("a/")
    if b"\nnew file mode " in headers:
        return ChangedFile(path=path, status="added", patch=patch)
    return ChangedFile(path=path, status="deleted" if b"\ndeleted file mode " in headers else "modified", patch=patch)


def _unquoted(name: bytes) -> str:
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return path_name(name)
