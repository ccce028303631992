"""Groups a change's files into batches that a model can read with care."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence

from sakura.change.diff import FileDiff
from sakura.change.kinds import is_test
from sakura.change.render import render_diff, split_diff
from sakura.graph.paths import distance
from sakura.graph.words import module_name, plain
from sakura.model.tokens import estimate
from sakura.review.plan import Batch

CAREFUL_TOKENS = 20_000
"""A model misses more in a long diff, however large its window."""

_TEST_AFFIX = re.compile(r"^test_|(?:[_-](?:test|spec)|Tests?|Spec|IT)$")


def tokens_of(diff: FileDiff) -> int:
    return estimate(render_diff(diff))


def _kinships(paths: Sequence[str], links: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the pairs of files that belong together, the closest first.

    Those are a test and the file that it is named after, and then a file and those that use it.
    """
    subjects: dict[str, list[str]] = {}
    for path in paths:
        if not is_test(path):
            for name in {plain(_stem(path)), plain(module_name(path))}:
                subjects.setdefault(name, []).append(path)
    tested = [
        (min(named, key=lambda path: (distance(path, test), path)), test)
        for test in filter(is_test, paths)
        if (named := subjects.get(plain(_TEST_AFFIX.sub("", _stem(test)))))
    ]
    return [*tested, *sorted(links, key=lambda link: (distance(*link), link))]


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _families(
    diffs: Sequence[FileDiff], weights: Mapping[str, int], links: Iterable[tuple[str, str]], size: int
) -> list[list[FileDiff]]:
    """Join files, link by link, for as long as they fit one batch. Groups come in folder order."""
    family = {diff.path: [diff] for diff in diffs}
    weight = dict(weights)
    for one, other in links:
        ours, theirs = family.get(one), family.get(other)
        if ours and theirs and ours is not theirs and weight[ours[0].path] + weight[theirs[0].path] <= size:
            weight[ours[0].path] += weight[theirs[0].path]
            ours.extend(theirs)
            family |= dict.fromkeys((diff.path for diff in theirs), ours)
    families = {members[0].path: members for members in family.values()}
    return [families[path] for path in sorted(families, key=posixpath.split)]


def _pack(families: Iterable[Sequence[FileDiff]], weights: Mapping[str, int], size: int) -> list[list[FileDiff]]:
    """Pack the files into batches. Each family goes whole into the first batch with room for it."""
    batches: list[list[FileDiff]] = []
    free: list[int] = []
    for members in families:
        units = [(members, sum(weights[diff.path] for diff in members))]
        if units[0][1] > size:
            units = [([piece], tokens_of(piece)) for diff in members for piece in split_diff(diff, size)]
        for unit, weight in units:
            place = next((index for index, room in enumerate(free) if weight <= room), len(free))
            if place == len(free):
                batches.append([])
                free.append(size)
            batches[place] += unit
            free[place] -= weight
    return batches


def plan_batches(diffs: Sequence[FileDiff], links: Sequence[tuple[str, str]], room: int, most: int) -> list[Batch]:
    """Group the diffs into at most `most` batches.

    `room` is what a prompt may take while a quarter of the window stays free for the tools' results.
    Batches grow before any file is left for the model to pull, and eat into that quarter if everything then fits.
    """
    weights = {diff.path: tokens_of(diff) for diff in diffs}
    links = _kinships(list(weights), links)
    size = min(max(CAREFUL_TOKENS, sum(weights.values()) // most), room)
    for attempt in (size, *(min(size * step // 4, room * 6 // 5) for step in (5, 6, 8)), room):
        if len(packed := _pack(_families(diffs, weights, links, attempt), weights, attempt)) <= most:
            break
    left = list(dict.fromkeys(piece.path for pieces in packed[most:] for piece in pieces))
    return [
        Batch(pieces=tuple(pieces), listed=tuple(left[len(left) * index // most : len(left) * (index + 1) // most]))
        for index, pieces in enumerate(packed[:most])
    ]


def halves(batch: Batch) -> list[Batch]:
    """Split a batch in two, for a window that is smaller than we were told. Empty if it cannot be split."""
    pieces = list(batch.pieces)
    if len(pieces) == 1 and (size := tokens_of(pieces[0])) > 400:
        pieces = split_diff(pieces[0], size // 2)
    if len(pieces) < 2:
        return []
    middle = len(pieces) // 2
    return [
        batch.model_copy(update={"pieces": tuple(pieces[:middle]), "listed": (), "related": ""}),
        batch.model_copy(update={"pieces": tuple(pieces[middle:]), "related": ""}),
    ]
