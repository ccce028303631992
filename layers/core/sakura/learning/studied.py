"""`.sakura/studied.json`: the threads that were learned from, kept beside the lessons so that it outlasts the store."""

from contextlib import suppress

from pydantic import Field, ValidationError

from sakura.memory.entries.credit import Studied
from sakura.memory.folder import FOLDER
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_text
from sakura.records import Stored

STUDIED = f"{FOLDER}studied.json"
MOST_THREADS = 1000


class StudiedThreads(Stored):
    threads: dict[str, bool | None] = Field(default_factory=dict)
    """By fingerprint, oldest first: whether the replies reject a finding, or None if that was not judged."""


async def read_studied(snapshot: Snapshot) -> Studied:
    threads = await _threads(snapshot)
    rejections = {key: rejects for key, rejects in threads.items() if rejects is not None}
    return Studied(topics=frozenset(threads), rejections=rejections)


async def studied_file(snapshot: Snapshot, *studied: Studied) -> dict[str, str]:
    """Return the file to commit with these threads added, or nothing if it has them all."""
    known = await _threads(snapshot)
    threads = known | {key: each.rejections.get(key) for each in studied for key in sorted(each.topics)}
    latest = StudiedThreads(threads=dict(list(threads.items())[-MOST_THREADS:]))
    return {STUDIED: latest.model_dump_json(indent=1) + "\n"} if threads != known else {}


async def _threads(snapshot: Snapshot) -> dict[str, bool | None]:
    # If a merge has broken the file, the worst that follows is that a thread is read once more.
    with suppress(ValidationError):
        return StudiedThreads.model_validate_json(await read_text(snapshot, STUDIED) or "{}").threads
    return {}
