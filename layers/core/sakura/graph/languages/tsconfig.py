"""tsconfig.json and jsconfig.json: `paths`, `baseUrl` and the folders of a build, through `extends`."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from sakura.graph.languages.npm import NpmPackages, best_match
from sakura.graph.manifests import Manifests, Table, items, string, strings, table
from sakura.graph.outline import once
from sakura.graph.paths import ancestors, first, join, parent, within

MAX_EXTENDS = 10

_BUILT = re.compile(r"(?:dist|build|lib|out|esm|cjs|es|types)/(?:(?:esm|cjs|es|types|src)/)?")
_BUILT_SUFFIX = re.compile(r"(?:\.d\.[cm]?ts|\.[cm]?js)$")


class TsConfig(NamedTuple):
    """One configuration, with the folder that each option was written in, since paths count from there."""

    folder: str
    options: Table
    written_in: Mapping[str, str]

    def places(self, option: str) -> list[str]:
        return [self._place(self.written_in[option], path) for path in strings(self.options, option)]

    def aliases(self, specifier: str) -> Iterator[str]:
        bases = self.places("baseUrl")
        targets, star = best_match(table(self.options, "paths"), specifier)
        for target in strings(targets):
            yield self._place(bases[0] if bases else self.written_in["paths"], target.replace("*", star))
        yield from (join(base, specifier) for base in bases)

    def _place(self, base: str, path: str) -> str:
        if path.startswith("${configDir}"):
            return join(self.folder, "." + path.removeprefix("${configDir}"))
        return join(base, path)


class Projects:
    def __init__(self, by_folder: Mapping[str, list[TsConfig]]) -> None:
        self.folders = set(by_folder)
        self._by_folder = by_folder
        self._around = cache(self._nearest)

    def aliases(self, folder: str, specifier: str) -> Iterator[str]:
        for project in self._around(folder):
            yield from project.aliases(specifier)

    def overlays(self, folder: str, place: str) -> Iterator[str]:
        """Yield the other places where a path may be, since `rootDirs` makes several folders one."""
        for project in self._around(folder):
            roots = project.places("rootDirs")
            for root in roots:
                if place.startswith(within(root)):
                    yield from (join(other, place.removeprefix(within(root))) for other in roots)

    def sources(self, package: str, target: str) -> Iterator[str]:
        """A package's entry point, and then what it would be built from, as builds are seldom committed."""
        yield join(package, target)
        built = _BUILT_SUFFIX.sub("", join(package, target))
        for project in self._by_folder.get(package, ()):
            for output in (*project.places("outDir"), *project.places("declarationDir")):
                if built.startswith(within(output)):
                    roots = project.places("rootDir") or [join(package, "src"), package]
                    yield from (join(root, built.removeprefix(within(output))) for root in roots)
        if match := _BUILT.match(built, len(within(package))):
            yield join(package, "src", built[match.end() :])
            yield join(package, built[match.end() :])

    def _nearest(self, folder: str) -> list[TsConfig]:
        home = first((folder, *ancestors(folder)), self._by_folder)
        return [] if home is None else self._by_folder[home]


async def read_projects(manifests: Manifests, packages: NpmPackages) -> Projects:
    starts = manifests.named(r"[jt]sconfig(?:\.base)?\.json")
    configs: dict[str, Table] = {}
    bases: dict[str, list[str]] = {}
    siblings: dict[str, list[str]] = {}
    wanted = starts
    for _ in range(MAX_EXTENDS):
        found = await manifests.tables(wanted)
        configs |= found
        for path, config in found.items():
            extended = (first(_extended(path, name, packages), manifests.files) for name in strings(config, "extends"))
            bases[path] = [base for base in extended if base]
            # A configuration often holds nothing but references to those beside it, as in Vite's templates.
            referred = (join(parent(path), string(reference, "path")) for reference in items(config, "references"))
            siblings[path] = [other for other in referred if other.endswith(".json") and parent(other) == parent(path)]
        wanted = once(other for path in found for other in (*bases[path], *siblings[path]) if other not in configs)

    by_folder: dict[str, list[TsConfig]] = {}
    for start in reversed(starts):
        for path in (start, *siblings.get(start, ())):
            by_folder.setdefault(parent(start), []).append(_project(path, configs, bases))
    return Projects(by_folder)


def _extended(path: str, name: str, packages: NpmPackages) -> Iterator[str]:
    if name.startswith("."):
        places = [join(parent(path), name)]
    else:
        places = [join(home, target) for home, target in packages.targets(parent(path), name)]
    for place in places:
        yield from (place, f"{place}.json", join(place, "tsconfig.json"))


def _project(path: str, configs: Mapping[str, Table], bases: Mapping[str, list[str]]) -> TsConfig:
    """Merge a configuration with those it extends. A file's own options win, then those of its last base."""
    options: Table = {}
    written_in: dict[str, str] = {}
    stack, seen = [path], set()
    while stack:
        if (current := stack.pop()) not in seen:
            seen.add(current)
            for option, value in table(configs.get(current), "compilerOptions").items():
                options.setdefault(option, value)
                written_in.setdefault(option, parent(current))
            stack += bases.get(current, ())
    return TsConfig(parent(path), options, written_in)
