"""The default branch as it would be with `sakura/memory` merged in. Where the two disagree, the default branch wins."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from sakura.github.waiting import together
from sakura.ports.files import MEMORY_FOLDER, Snapshot, TreeFile
from sakura.ports.snapshots import HeldSnapshot
from sakura.text.encoding import is_binary, is_utf8

type ByteEdit = tuple[int, int, bytes]


@dataclass(frozen=True, eq=False)
class Overlay:
    default: Snapshot
    waiting: Mapping[str, Snapshot]
    """Where to read each file that the proposal changes. One that is not there is deleted."""
    behind: bool
    """The default branch's `.sakura/` has changed since the proposal left it."""
    whole = False

    @cached_property
    def files(self) -> Mapping[str, TreeFile]:
        changed = {path: source.files.get(path) for path, source in self.waiting.items()}
        return {path: file for path, file in {**self.default.files, **changed}.items() if file}

    async def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        wanted: dict[Snapshot, list[str]] = {}
        for path in paths:
            wanted.setdefault(self.waiting.get(path, self.default), []).append(path)
        parts = await together(source.read(held) for source, held in wanted.items())
        return {path: data for part in parts for path, data in part.items()}


async def overlay(common: Snapshot, default: Snapshot, branch: Snapshot) -> Overlay:
    """Lay the branch's changes over the default branch. `common` is their merge base."""
    theirs, ours = _differing(common, default), _differing(common, branch)
    contested = {path for path in theirs & ours & _differing(default, branch) if path.startswith(MEMORY_FOLDER)}
    versions = await together(snapshot.read(contested) for snapshot in (common, default, branch))
    merged = HeldSnapshot(
        {
            path: merge_lines(*(version[path] for version in versions))
            for path in contested
            if all(path in version and _is_plain(version[path]) for version in versions)
        }
    )
    waiting = dict.fromkeys(ours - theirs, branch) | dict.fromkeys(merged.files, merged)
    return Overlay(default, waiting, behind=any(path.startswith(MEMORY_FOLDER) for path in theirs))


def merge_lines(common: bytes, theirs: bytes, ours: bytes) -> bytes:
    """Merge two versions of a file: all of their edits, and those of ours that are to other lines."""
    lines = _lines(common)
    edits = _edits(lines, _lines(theirs))
    edits += [edit for edit in _edits(lines, _lines(ours)) if not any(_clash(edit, other) for other in edits)]
    edits.sort(key=lambda edit: edit[:2])  # where both add lines at one place, theirs come first
    for start, end, text in reversed(edits):
        lines[start:end] = [text]
    merged = b"".join(lines)
    return merged.replace(b"\n", b"\r\n") if b"\r\n" in theirs else merged


def _lines(data: bytes) -> list[bytes]:
    return [line + b"\n" for line in data.splitlines()]


def _edits(old: list[bytes], new: list[bytes]) -> list[ByteEdit]:
    steps = SequenceMatcher(None, old, new).get_opcodes()
    return [(start, end, b"".join(new[first:last])) for kind, start, end, first, last in steps if kind != "equal"]


def _clash(one: ByteEdit, other: ByteEdit) -> bool:
    return one == other or (one[0] < other[1] and other[0] < one[1])


def _is_plain(data: bytes) -> bool:
    return not is_binary(data) and is_utf8(data)


def _differing(old: Snapshot, new: Snapshot) -> set[str]:
    return {path for path, _ in old.files.items() ^ new.files.items()}
