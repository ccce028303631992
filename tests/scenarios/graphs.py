"""The import graph of a few files, and of a change to them."""

from sakura.change.diff import FileDiff
from sakura.graph.build import build_graph, pairs
from sakura.graph.change import graph_change
from sakura.ports.snapshots import HeldSnapshot
from tests.fakes.storage import held_store


class WatchedSnapshot(HeldSnapshot):
    """Notes what each call reads."""

    def __init__(self, contents, *, whole=True):
        super().__init__(contents)
        self.whole = whole
        self.reads = []

    async def read(self, paths):
        self.reads.append(sorted(paths))
        return await super().read(self.reads[-1])


async def graph_of(files):
    return await build_graph(HeldSnapshot(files), held_store())


async def imports_of(path, files):
    return (await graph_of(files)).imports[path]


async def links_of(files):
    """The imports, and then the references, each as `importer > imported`."""
    graph = await graph_of(files)
    return tuple({f"{a} > {b}" for a, b in pairs(edges)} for edges in (graph.imports, graph.references))


def diffs_between(old, new, renamed=None):
    """`renamed` maps new paths to old ones."""
    renamed = renamed or {}
    diffs = [FileDiff(path=path, status="renamed", old_path=before) for path, before in renamed.items()]
    for path in sorted({*old, *new} - {*renamed, *renamed.values()}):
        if old.get(path) != new.get(path):
            status = "added" if path not in old else "deleted" if path not in new else "modified"
            diffs.append(FileDiff(path=path, status=status))
    return diffs


async def change_of(old, edits, renamed=None):
    """An edit of None deletes the file."""
    new = {path: text for path, text in (old | edits).items() if text is not None}
    return await graph_change(diffs_between(old, new, renamed), HeldSnapshot(old), HeldSnapshot(new), held_store())
