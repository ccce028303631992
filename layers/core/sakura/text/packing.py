"""Splits a sequence into groups that each fit a limit."""

from collections.abc import Callable, Iterable, Iterator


def pack[T](
    items: Iterable[T], cost: Callable[[T], int], limit: int, *, least: int = 1, most: int | None = None
) -> Iterator[list[T]]:
    """Yield the items in order, in groups that cost at most `limit` and hold at most `most`.

    A group goes over the limit sooner than close with fewer than `least`, so no item is left out.
    """
    group: list[T] = []
    used = 0
    for item in items:
        size = cost(item)
        if len(group) == most or (len(group) >= least and used + size > limit):
            yield group
            group, used = [], 0
        group.append(item)
        used += size
    if group:
        yield group
