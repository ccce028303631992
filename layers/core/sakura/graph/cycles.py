"""Finds the import cycles that a change closes."""

from collections import deque
from collections.abc import Iterable, Mapping

MAX_CYCLES = 10

type Ends = tuple[str, str]


def new_cycles(before: Mapping[str, set[str]], after: Mapping[str, set[str]]) -> list[tuple[str, ...]]:
    """The shortest cycle through each new import, unless its two ends already imported each other in some way.

    Each starts with the file that has the new import; its last file imports the first.
    """
    was, now = _cycle_groups(before), _cycle_groups(after)
    cycles: list[tuple[str, ...]] = []
    covered: set[Ends] = set()
    for importer in sorted(after):
        for target in sorted(after[importer] - before.get(importer, set())):
            tangled = was.get(importer, importer) == was.get(target, target)
            if now[importer] == now[target] and not tangled and (importer, target) not in covered:
                cycles.append((importer, *_shortest_way(after, target, importer)))
                covered.update(edges_of(cycles[-1]))
                if len(cycles) == MAX_CYCLES:
                    return cycles
    return cycles


def edges_of(cycle: tuple[str, ...]) -> Iterable[Ends]:
    return zip(cycle, (*cycle[1:], cycle[0]), strict=True)


def _shortest_way(imports: Mapping[str, set[str]], start: str, goal: str) -> list[str]:
    """The shortest chain of imports from `start` to the file that imports `goal`, which must be within reach."""
    came_from = {start: start}
    queue = deque([start])
    while goal not in came_from:
        path = queue.popleft()
        for target in sorted(imports.get(path, set()) - came_from.keys()):
            came_from[target] = path
            queue.append(target)
    way = [came_from[goal]]
    while way[-1] != start:
        way.append(came_from[way[-1]])
    return way[::-1]


def _cycle_groups(imports: Mapping[str, set[str]]) -> dict[str, str]:
    """For each file, one that stands for all the files with which it shares a cycle (Kosaraju's algorithm)."""
    importers: dict[str, list[str]] = {}
    for path, targets in imports.items():
        for target in targets:
            importers.setdefault(target, []).append(path)
    leaders: dict[str, str] = {}
    for leader in reversed(_by_finishing(imports)):
        stack = [leader]
        while stack:
            if (path := stack.pop()) not in leaders:
                leaders[path] = leader
                stack += importers.get(path, ())
    return leaders


def _by_finishing(imports: Mapping[str, set[str]]) -> list[str]:
    """The files in the order in which a depth-first walk leaves them. Chains are too long for recursion."""
    order: list[str] = []
    seen: set[str] = set()
    stack = [(path, False) for path in imports]
    while stack:
        path, leaving = stack.pop()
        if leaving:
            order.append(path)
        elif path not in seen:
            seen.add(path)
            stack.append((path, True))
            stack += ((target, False) for target in imports.get(path, ()) if target not in seen)
    return order
