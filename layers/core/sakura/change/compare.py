"""Works out what nobody gave us: the hunks between two texts, and the files that differ between two trees."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from sakura.change.diff import Hunk, Line
from sakura.ports.files import TreeFile
from sakura.records.forge import ChangedFile

CONTEXT = 3
_MAX_SEARCHED_PAIRS = 10_000
"""difflib takes quadratic time or worse, so it is given only the small gaps between lines known to match."""


def compare_lines(old: Sequence[str], new: Sequence[str]) -> tuple[Hunk, ...]:
    """Diff two texts in close to linear time. Where lines repeat a great deal, the diff may not be the shortest."""
    lines: list[Line] = []
    i = j = 0
    for next_i, next_j in (*_matches(old, new), (len(old), len(new))):
        lines += (Line("-", n + 1, None, old[n]) for n in range(i, next_i))
        lines += (Line("+", None, n + 1, new[n]) for n in range(j, next_j))
        if next_i < len(old):
            lines.append(Line(" ", next_i + 1, next_j + 1, new[next_j]))
        i, j = next_i + 1, next_j + 1
    shown = {n for at, line in enumerate(lines) if line.sign != " " for n in range(at - CONTEXT, at + CONTEXT + 1)}
    runs = groupby(range(len(lines)), key=shown.__contains__)
    return tuple(Hunk.model_construct(lines=tuple(lines[n] for n in run)) for wanted, run in runs if wanted)


def _matches(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    i = j = 0
    for next_i, next_j in (*_unique_matches(old, new), (len(old), len(new))):
        yield from ((i + a, j + b) for a, b in _matches_in_gap(old[i:next_i], new[j:next_j]))
        if next_i < len(old):
            yield next_i, next_j
        i, j = next_i + 1, next_j + 1


def _unique_matches(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest chain of lines that occur once on each side, in the same order: patience diff."""
    in_old, in_new = Counter(old), Counter(new)
    places = {text: j for j, text in enumerate(new) if in_old[text] == in_new[text] == 1}
    pairs = [(i, places[text]) for i, text in enumerate(old) if text in places]
    ends: list[int] = []
    ranks = []
    for _, j in pairs:
        rank = bisect_left(ends, j)
        ends[rank : rank + 1] = [j]
        ranks.append(rank)
    chain: list[tuple[int, int]] = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _matches_in_gap(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    shorter = min(len(old), len(new))
    start = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    end = next((n for n in range(shorter - start) if old[-1 - n] != new[-1 - n]), shorter - start)
    yield from ((n, n) for n in range(start))
    a, b = old[start : len(old) - end], new[start : len(new) - end]
    if 1 < len(a) * len(b) <= _MAX_SEARCHED_PAIRS:
        for i, j, size in SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks():
            yield from ((start + i + n, start + j + n) for n in range(size))
    yield from ((len(old) - n, len(new) - n) for n in range(end, 0, -1))


def unlisted_files(
    listed: Sequence[ChangedFile], base: Mapping[str, TreeFile], head: Mapping[str, TreeFile]
) -> list[ChangedFile]:
    """The changed files that a cut-off list lacks. Only a file that moved unchanged is seen as renamed."""
    known = {path for file in listed for path in (file.path, file.old_path)}
    gone: dict[str, list[str]] = {}
    for path in sorted(base.keys() - head.keys() - known):
        gone.setdefault(base[path].blob, []).append(path)
    files = []
    for path in sorted(head.keys() - known):
        old, new = base.get(path), head[path]
        if old is None and gone.get(new.blob):
            files.append(ChangedFile(path=path, status="renamed", old_path=gone[new.blob].pop()))
        elif old is None:
            files.append(ChangedFile(path=path, status="added"))
        elif (old.blob, old.mode) != (new.blob, new.mode):
            files.append(ChangedFile(path=path, status="modified"))
    return files + [ChangedFile(path=path, status="deleted") for paths in gone.values() for path in paths]
