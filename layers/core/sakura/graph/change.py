"""What a change does to the import graph: the edges it adds and removes, the files it reaches, the cycles it closes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from sakura.change.diff import FileDiff
from sakura.graph.broken import broken_imports
from sakura.graph.build import ENGLISH, ImportGraph, link_files
from sakura.graph.cycles import Ends, new_cycles
from sakura.graph.languages.cargo import submodule_folder
from sakura.graph.paths import within
from sakura.graph.selection import Selection
from sakura.graph.sources import Outlines
from sakura.ports.files import Snapshot
from sakura.records import Record
from sakura.storage.store import Store
from sakura.text.translation import Speaker

CYCLE_SEARCH_FILES = 200
"""In a large repository, how many more files are parsed to see whether a new import leads back to its file."""

type Status = Literal["added", "modified", "deleted", "renamed", "unchanged"]
type EdgeStatus = Literal["kept", "new", "removed", "broken"]


class Node(Record):
    path: str
    status: Status
    old_path: str | None = None


class Edge(Record):
    importer: str
    imported: str
    status: EdgeStatus
    """Broken: the import is still there, but the file was deleted or renamed and nothing took its place."""


class ChangeGraph(Record):
    nodes: tuple[Node, ...] = ()
    """Every changed file, and the unchanged files at the other end of an edge."""
    edges: tuple[Edge, ...] = ()
    """The edges into changed files, and those that the change adds or removes."""
    cycles: tuple[tuple[str, ...], ...] = ()
    """New cycles. In each, a file imports the next, and the last imports the first."""
    warnings: tuple[str, ...] = ()

    @property
    def changed(self) -> set[str]:
        return {node.path for node in self.nodes if node.status != "unchanged"}

    @property
    def reach(self) -> dict[str, tuple[str, ...]]:
        """For each changed file that has any, the unchanged files that import it."""
        changed = self.changed
        reach: dict[str, list[str]] = {}
        for edge in self.edges:
            if edge.imported in changed and edge.importer not in changed:
                reach.setdefault(edge.imported, []).append(edge.importer)
        return {path: tuple(reach[path]) for path in sorted(reach)}

    @property
    def links(self) -> list[tuple[str, str]]:
        """The edges between changed files."""
        changed = self.changed
        return [(edge.importer, edge.imported) for edge in self.edges if {edge.importer, edge.imported} <= changed]


class Undone:
    """The head with some files as the base has them. Reading the base costs requests, so it is asked for no others."""

    def __init__(self, head: Snapshot, base: Snapshot, paths: Collection[str]) -> None:
        self._old = {path: base.files[path] for path in paths if path in base.files}
        self._base, self._head = base, head
        self.files = {path: file for path, file in head.files.items() if path not in paths} | self._old
        self.whole = head.whole

    async def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        wanted = list(paths)
        old = [path for path in wanted if path in self._old]
        rest = [path for path in wanted if path not in self._old]
        return (await self._base.read(old) if old else {}) | (await self._head.read(rest) if rest else {})


class _Compared(NamedTuple):
    before: ImportGraph
    after: ImportGraph
    cycles: list[tuple[str, ...]]


@dataclass(frozen=True)
class _Sides:
    """A repository before and after a change."""

    before: Snapshot
    after: Snapshot
    moved: Mapping[str, str]
    cache: Outlines
    say: Speaker

    async def compare(self, read: Collection[str], among: Collection[str] | None) -> _Compared:
        before = _renamed(await link_files(self.before, self.cache, read, self.say, among), self.moved)
        after = await link_files(self.after, self.cache, read, self.say, among)
        return _Compared(before, after, new_cycles(_without_submodules(before), _without_submodules(after)))

    async def compare_selected(self, selection: Selection) -> _Compared:
        """Compare the selected files, and as many more as it takes to tell whether a new import closes a cycle."""
        before, after, cycles = compared = await self.compare(selection.paths, selection.paths)
        if selection.is_complete:
            return compared
        imported = set().union(*after.imports.values())
        added = {
            path: after.imports[path] - before.imports.get(path, set()) for path in after.imports.keys() & imported
        }
        if not cycles and any(added.values()):
            reached = await selection.follow(set().union(*added.values()), CYCLE_SEARCH_FILES)
            if any(added[path] for path in reached & added.keys()):
                cycles = (compared := await self.compare(selection.paths, selection.paths)).cycles
        # A cycle is not new if its ends reached each other before, through files that may not have been parsed.
        for most in (CYCLE_SEARCH_FILES, None):
            if cycles:
                await selection.follow({path for cycle in cycles for path in cycle}, most)
                cycles = (compared := await self.compare(selection.paths, selection.paths)).cycles
        return compared


async def graph_change(
    diffs: Sequence[FileDiff], base: Snapshot, head: Snapshot, store: Store, *, say: Speaker = ENGLISH
) -> ChangeGraph:
    """Compare the graphs of base and head. If the head is not whole, importers are known only from the cache."""
    if not diffs:
        return ChangeGraph()
    nodes = {diff.path: Node(path=diff.path, status=diff.status, old_path=diff.old_path) for diff in diffs}
    moved = {diff.old_path: diff.path for diff in diffs if diff.status == "renamed" and diff.old_path}
    touched = nodes.keys() | moved.keys()

    cache = Outlines(store)
    sides = _Sides(Undone(head, base, touched), head, moved, cache, say)
    if head.whole:
        selection = await Selection.of(head, sides.before, touched, cache)
        before, after, cycles = await sides.compare_selected(selection)
    else:
        before, after, cycles = await sides.compare(touched, among=None)
    broken: set[Ends] = set()
    if gone := touched - head.files.keys():
        restored = await link_files(Undone(head, base, gone), cache, (), say, {*after.outlines, *gone})
        broken = {(path, moved.get(old, old)) for path, old in broken_imports(after, restored, gone, nodes)}
    await cache.save()

    edges = list(_edges(before, after, nodes, broken))
    others = {path for edge in edges for path in (edge.importer, edge.imported)}.union(*cycles) - nodes.keys()
    nodes |= {path: Node(path=path, status="unchanged") for path in others}
    return ChangeGraph(
        nodes=tuple(nodes[path] for path in sorted(nodes)),
        edges=tuple(edges),
        cycles=tuple(cycles),
        warnings=after.warnings,
    )


def _renamed(graph: ImportGraph, moved: Mapping[str, str]) -> ImportGraph:
    """The graph under the files' new names, so that a move alone neither adds nor removes an edge."""

    def rename(edges: Mapping[str, set[str]]) -> dict[str, set[str]]:
        return {moved.get(path, path): {moved.get(to, to) for to in targets} for path, targets in edges.items()}

    return replace(graph, imports=rename(graph.imports), references=rename(graph.references)) if moved else graph


def _without_submodules(graph: ImportGraph) -> dict[str, set[str]]:
    """The imports without Rust's `mod` declarations: it is no cycle when a submodule uses its parent."""
    imports = dict(graph.imports)
    for path in imports:
        if path.endswith(".rs"):
            folder = within(submodule_folder(path))
            imports[path] = {target for target in imports[path] if not target.startswith(folder)}
    return imports


def _edges(before: ImportGraph, after: ImportGraph, changed: Collection[str], broken: set[Ends]) -> Iterator[Edge]:
    statuses: dict[Ends, EdgeStatus] = {}
    for path in before.imports.keys() | after.imports.keys():
        old, new = before.dependencies(path), after.dependencies(path)
        statuses |= {(path, target): "kept" for target in old & new if target in changed}
        statuses |= {(path, target): "new" for target in new - old}
        statuses |= {(path, target): "removed" for target in old - new}
    statuses |= dict.fromkeys(broken, "broken")
    for (importer, imported), status in sorted(statuses.items()):
        yield Edge(importer=importer, imported=imported, status=status)
