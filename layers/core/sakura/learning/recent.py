"""The latest reflections, as much of them as a prompt has room for."""

import posixpath
from typing import NamedTuple

from sakura.learning.reflection import MAX_CHARS
from sakura.memory.folder import reflections, short_path
from sakura.memory.ledger import LATEST, Tally
from sakura.model.tokens import estimate, head
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_texts

_LEAST_TOKENS = 200
"""Less than this of a reflection is not worth giving."""
_FRAME_TOKENS = 12


class Recent(NamedTuple):
    texts: dict[str, str]
    """By path within `.sakura/`, oldest first."""
    left_out: int


async def recent_reflections(snapshot: Snapshot, tally: Tally, count: int, tokens: int) -> Recent:
    """Reads only those that it returns, however many thousands there are."""
    counted = {path: position for position, path in enumerate(tally.latest)}

    def age(path: str) -> tuple[str, int]:
        """Names tell the day; within a day, only the tally knows the order."""
        name = posixpath.basename(path)
        return name[:10] if name[:4].isdigit() else "", counted.get(path, -1)

    wanted = sorted(reflections(snapshot.files), key=age)[-count:]
    paths = wanted[-min(max(tokens // _LEAST_TOKENS, 1), LATEST) :]
    texts = await read_texts(snapshot, paths)
    share = tokens // max(len(paths), 1) - _FRAME_TOKENS
    clipped = {short_path(path): head(texts.get(path, "")[:MAX_CHARS], share - estimate(path)) for path in paths}
    return Recent(clipped, len(wanted) - len(paths))
