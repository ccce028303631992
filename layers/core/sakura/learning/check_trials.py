"""The three trials of a check that a model wrote: it finds the fault, passes the fix, and is rare."""

from collections.abc import Iterable, Sequence
from math import ceil

from sakura.errors import InputError
from sakura.learning.fixes import Fix
from sakura.memory.checks import MAX_FILE_BYTES, Check, read_check
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import stream
from sakura.text.encoding import decode
from sakura.text.globs import matcher

RARE_MATCHES = 3
FILES_PER_MATCH = 50
"""A large repository may hold more: one match for this many files."""
MOST_FILES, MOST_FETCHED_FILES = 2000, 200


async def try_check(written: object, paths: Sequence[str], fixes: Iterable[Fix], default_branch: Snapshot) -> None:
    """`paths` are those of its entry. Raises InputError, which says what to change."""
    check, applies = read_check(written), matcher(paths or ["*"])
    caught = [
        fix
        for fix in fixes
        if check.covers(fix.path) and applies(fix.path) and _touches(check, fix.before, fix.criticised)
    ]
    if not caught:
        raise InputError("it does not match the code that was criticised, in its language and within the entry's paths")
    if unmended := [fix.path for fix in caught if _touches(check, fix.after, fix.mended)]:
        raise InputError(f"it also matches the fixed code in {unmended[0]}, so make it narrower")

    files = default_branch.files
    covered = sorted(p for p in files if check.covers(p) and applies(p) and files[p].size <= MAX_FILE_BYTES)
    sample = covered[:: ceil(len(covered) / (MOST_FILES if default_branch.whole else MOST_FETCHED_FILES)) or 1]
    allowed, places = max(RARE_MATCHES, len(sample) // FILES_PER_MATCH), list[str]()
    async for path, data in stream(default_branch, sample):
        places += [f"{path}:{lines.start}" for lines in check.matches(decode(data))]
        if len(places) > allowed:
            raise InputError(
                f"it matches more than {allowed} places that the team has accepted, such as {', '.join(places[:3])}, "
                "so make it or the entry's paths narrower"
            )


def _touches(check: Check, text: str, lines: frozenset[int]) -> bool:
    return any(not lines.isdisjoint(match) for match in check.matches(text))
