"""Chooses the files of a large repository that are parsed for a change. All others are only searched as text."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from sakura.change.readable import for_choosing_files
from sakura.graph import clues
from sakura.graph.clues import Clue, Touched
from sakura.graph.languages.javascript import specifiers_in
from sakura.graph.manifests import Manifests
from sakura.graph.outline import Outline, Resolve
from sakura.graph.paths import join, name_of, parent
from sakura.graph.sources import MAX_FILE_BYTES, Outlines, language_for, module_of, source_files
from sakura.graph.words import searchable
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import stream

SMALL_REPOSITORY = 200
"""Up to this many source files, all are parsed."""

_BY_DECLARATIONS = {"csharp": clues.csharp, "jvm": clues.jvm, "php": clues.php, "ruby": clues.ruby}


@dataclass(frozen=True)
class _ByPath:
    """Resolves imports as far as paths and build files say, with no file parsed."""

    resolvers: Mapping[str, Resolve]
    build_files: Mapping[str, set[str]]

    @classmethod
    async def of(cls, snapshot: Snapshot) -> Self:
        files: dict[str, dict[str, Outline]] = {}
        grammars = {}
        for path, grammar in source_files(snapshot).items():
            files.setdefault(module_of(grammar), {})[path] = Outline()
            grammars[module_of(grammar)] = grammar
        resolvers, manifests = {}, Manifests(snapshot)
        build_files: dict[str, set[str]] = {}
        for module, grammar in grammars.items():
            manifests.consulted = build_files[module] = set()
            resolvers[module] = await language_for(grammar).resolver(files[module], manifests)
        return cls(resolvers, build_files)

    def leads(self, module: str, path: str, outline: Outline) -> set[str]:
        return set(filter(None, self.resolvers[module](path, outline).imports)) if module in self.resolvers else set()


class Selection:
    """The files to parse, which hold every importer of the touched files."""

    def __init__(self, head: Snapshot, cache: Outlines, paths: set[str], by_path: _ByPath | None = None) -> None:
        self.paths = paths
        self._head, self._cache, self._by_path = head, cache, by_path

    @classmethod
    async def of(cls, head: Snapshot, before: Snapshot, touched: set[str], cache: Outlines) -> Self:
        sources, old_sources = source_files(head), source_files(before)
        if len(sources) <= SMALL_REPOSITORY:
            return cls(head, cache, {*sources, *touched})
        new, old = [
            await cache.of(side, {path: known[path] for path in touched if path in known}, touched)
            for side, known in ((head, sources), (before, old_sources))
        ]
        changed: dict[str, list[Touched]] = {}
        for path in touched:
            if grammar := sources.get(path) or old_sources.get(path):
                file = Touched(path, old.get(path, Outline()), new.get(path, Outline()))
                changed.setdefault(module_of(grammar), []).append(file)

        now = await _ByPath.of(head)
        resolved_alike = touched <= sources.keys() and all(map(touched.isdisjoint, now.build_files.values()))
        then = now if resolved_alike else await _ByPath.of(before)
        by_module = {
            module: _clue(module, changed.get(module, []), touched, head, now, then) for module in now.resolvers
        }
        searched = {
            path: clue
            for path, grammar in sources.items()
            if (clue := by_module[module_of(grammar)]) and head.files[path].size <= MAX_FILE_BYTES
        }
        contents = stream(for_choosing_files(head), searched)
        found = {path async for path, data in contents if searched[path](path, searchable(data))}
        return cls(head, cache, found | touched, now)

    @property
    def is_complete(self) -> bool:
        return self._by_path is None

    async def follow(self, starts: Iterable[str], most: int | None) -> set[str]:
        """Return the files that imports lead to from `starts`, parsing the nearest `most` of those not yet chosen."""
        sources, reached, parsed = source_files(self._head), set(starts), 0
        level = sorted(reached)
        while level and self._by_path:
            fresh = [path for path in level if path not in self.paths][: None if most is None else most - parsed]
            parsed += len(fresh)
            self.paths.update(fresh)
            wanted = {path: sources[path] for path in level if path in sources and path in self.paths}
            outlines = await self._cache.of(self._head, wanted, wanted)
            leads = (self._by_path.leads(module_of(wanted[path]), path, each) for path, each in outlines.items())
            level = sorted(set().union(*leads) - reached)
            reached.update(level)
        return reached


def _clue(
    module: str, changed: list[Touched], touched: set[str], head: Snapshot, now: _ByPath, then: _ByPath
) -> Clue | None:
    """None if no file of the language can matter."""
    rebuilt = not touched.isdisjoint(now.build_files[module] | then.build_files.get(module, set()))
    if module == "javascript":
        return _script_clue(touched, now, then, rebuilt=rebuilt, by_name=not changed and not rebuilt)
    # A Rust path need not name the module that it ends in, and a Swift file sees all of its module.
    if rebuilt or (changed and module in ("rust", "swift")):
        return clues.every_file
    if module in ("c", "rust"):  # they can include any kind of file
        return clues.by_file_name(touched)
    if not changed:
        return None
    if module == "python":
        return clues.python(changed, lambda folder: join(folder, "__init__.py") in head.files)
    if module == "go":
        # The import path of a module's top folder need not end in that folder's name.
        tops = {"", *map(parent, now.build_files[module])}
        return clues.every_file if any(parent(file.path) in tops for file in changed) else clues.go(changed, tops)
    return _BY_DECLARATIONS[module](changed)


def _script_clue(touched: Collection[str], now: _ByPath, then: _ByPath, *, rebuilt: bool, by_name: bool) -> Clue:
    """An alias can give a file any name, so whatever looks like an import is resolved."""
    endings = {"", *(part.partition(".")[0] for path in touched for part in path.split("/"))}
    names_one = clues.by_file_name(touched)

    def clue(path: str, text: str) -> bool:
        if by_name and not names_one(path, text):
            return False
        specifiers = specifiers_in(text)
        if not rebuilt:
            specifiers = [
                s for s in specifiers if s[0] != "." or name_of(s).partition("?")[0].partition(".")[0] in endings
            ]
        new = now.leads("javascript", path, Outline(specifiers))
        old = new if then is now else then.leads("javascript", path, Outline(specifiers))
        return new != old or not new.isdisjoint(touched)

    return clue
