"""Works out what a dependency update moved. A lock file's diff is too long to read, and says little else."""

import asyncio
import re
from collections import defaultdict

from sakura.change.diff import FileDiff, Moved
from sakura.change.lock_formats import Pin, lock_format, read_pins
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_text
from sakura.text.lines import shorten

MAX_LOCK_BYTES = 10_000_000


async def with_moves(diff: FileDiff, base: Snapshot, head: Snapshot) -> FileDiff:
    """Return a skipped lock file as one to read by what moved. Anything else stays as it is."""
    form, old_path = lock_format(diff.path), diff.old_path or diff.path
    sides = base.files.get(old_path), head.files.get(diff.path)
    if not form or not all(side and side.size <= MAX_LOCK_BYTES for side in sides):
        return diff
    texts = await asyncio.gather(read_text(base, old_path), read_text(head, diff.path))
    old, new = [None if text is None else await asyncio.to_thread(read_pins, form, text) for text in texts]
    if old is None or new is None or old == new:
        return diff
    return diff.model_copy(update={"moved": moves(old, new), "skipped": None})


def moves(old: set[Pin], new: set[Pin]) -> tuple[Moved, ...]:
    """Return the packages whose versions differ, the riskiest first."""
    gone, come = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for pins, versions in ((old - new, gone), (new - old, come)):
        for pin in sorted(pins):
            versions[pin.name].append(pin.version)
    before, after = {pin.name for pin in old}, {pin.name for pin in new}
    moved = [
        Moved(
            name=shorten(name, 100),
            old=shorten(", ".join(gone[name]), 150),
            new=shorten(", ".join(come[name]), 150),
            note=_note(gone[name], come[name], stays=name in before and name in after),
        )
        for name in sorted({*gone, *come})
    ]
    order = ["other source", "downgrade", "major", "", "added", "removed", "one more version", "one version fewer"]
    return tuple(sorted(moved, key=lambda move: order.index(move.note)))


def _note(old: list[str], new: list[str], *, stays: bool) -> str:
    if not old:
        return "one more version" if stays else "added"
    if not new:
        return "one version fewer" if stays else "removed"
    if _sources(new) - _sources(old):
        return "other source"
    before, after = max(map(_numbers, old)), max(map(_numbers, new))
    if after < before:
        return "downgrade"
    breaking = 2 if before[:1] == [0] else 1  # before 1.0, a new minor version may break
    return "major" if before[:breaking] != after[:breaking] else ""


def _sources(versions: list[str]) -> set[str]:
    return {version.partition(" from ")[2].partition("#")[0] for version in versions}


def _numbers(version: str) -> list[int]:
    release = re.match(r"v?(\d{1,15}(?:\.\d{1,15})*)", version)
    return [int(part) for part in release[1].split(".")] if release else []
