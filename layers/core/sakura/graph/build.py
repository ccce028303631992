"""The import graph of one snapshot."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from sakura.graph.manifests import Manifests
from sakura.graph.outline import Language, Outline
from sakura.graph.sources import MAX_PARSED_BYTES, Outlines, language_for, source_files
from sakura.ports.files import Snapshot
from sakura.storage.store import Store
from sakura.text.translation import Speaker

ENGLISH = Speaker()


@dataclass(frozen=True)
class ImportGraph:
    imports: Mapping[str, set[str]]
    """For each source file that was read, the files that its import statements lead to."""
    references: Mapping[str, set[str]]
    """The other files that it uses, where the language needs no import: those of its own package, say."""
    outlines: Mapping[str, Outline]
    warnings: tuple[str, ...] = ()

    @property
    def edges(self) -> list[tuple[str, str]]:
        return pairs(self.imports)

    def dependencies(self, path: str) -> set[str]:
        return self.imports.get(path, set()) | self.references.get(path, set())

    def importers(self, path: str) -> set[str]:
        """The files that import or refer to `path`."""
        return self._importers.get(path, set())

    @cached_property
    def _importers(self) -> dict[str, set[str]]:
        importers: dict[str, set[str]] = {}
        for path in self.imports:
            for target in self.dependencies(path):
                importers.setdefault(target, set()).add(path)
        return importers


def pairs(targets: Mapping[str, set[str]]) -> list[tuple[str, str]]:
    return [(path, target) for path in sorted(targets) for target in sorted(targets[path])]


async def build_graph(
    snapshot: Snapshot, store: Store, *, only: Collection[str] | None = None, say: Speaker = ENGLISH
) -> ImportGraph:
    """Build the graph from cached files and those in `only`. By default a whole snapshot is read, and no other."""
    cache = Outlines(store)
    if only is None:
        only = snapshot.files if snapshot.whole else ()
    graph = await link_files(snapshot, cache, set(only), say)
    await cache.save()
    return graph


async def link_files(
    snapshot: Snapshot, cache: Outlines, read: Collection[str], say: Speaker, among: Collection[str] | None = None
) -> ImportGraph:
    """Resolve the imports of the files in `read`, and of those that are cached. `among` limits both."""
    sources = source_files(snapshot)
    wanted = sources if among is None else {path: sources[path] for path in among if path in sources}
    outlines = await cache.of(snapshot, wanted, read)
    by_language: dict[Language, dict[str, Outline]] = {}
    for path, grammar in sources.items():
        by_language.setdefault(language_for(grammar), {})[path] = outlines.get(path, Outline())

    manifests = Manifests(snapshot)
    imports: dict[str, set[str]] = {}
    references: dict[str, set[str]] = {}
    for language, files in by_language.items():
        if known := [path for path in files if path in outlines]:
            resolve = await language.resolver(files, manifests)
            for path in known:
                links = resolve(path, files[path])
                imports[path] = _others(path, links.imports)
                references[path] = _others(path, links.references) - imports[path]

    warnings = []
    if large := [path for path in sources if path in read and snapshot.files[path].size > MAX_PARSED_BYTES]:
        warnings.append(say("The graph may miss imports of files over 1 MB: {paths}", paths=_some(large)))
    if slow := cache.overruns.left_out:
        warnings.append(overrun_warning(slow, say))
    if manifests.broken:
        paths = _some(manifests.broken)
        warnings.append(say("The graph may miss imports, as these build files cannot be read: {paths}", paths=paths))
    return ImportGraph(imports, references, outlines, tuple(warnings))


def overrun_warning(paths: Collection[str], say: Speaker) -> str:
    return say("Parsing took too long, so imports and definitions were not followed in: {paths}", paths=_some(paths))


def _others(path: str, targets: Iterable[str | None]) -> set[str]:
    return {target for target in targets if target and target != path}


def _some(paths: Collection[str], shown: int = 5) -> str:
    return ", ".join(sorted(paths)[:shown]) + (", …" if len(paths) > shown else "")
