"""package.json: the packages that a repository holds, and where their `exports` and `imports` lead."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from sakura.graph.manifests import Manifests, Table, at, string, strings, table
from sakura.graph.paths import ancestors, enclosing, join, parent, within

MAX_NESTING = 8

_NAME = re.compile(r"((?:@[^/]+/)?[^/]*)(.*)", re.DOTALL)
_LISTED = re.compile(r"""^[ \t]*+-\s*+["']?([^\s"'#]+)""", re.MULTILINE)
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


def best_match(patterns: Mapping[str, object], name: str) -> tuple[object, str]:
    """The value of the key that is `name`, or else of the most specific one with a `*`, and what that stood for."""
    if name in patterns:
        return patterns[name], ""
    for pattern in sorted((key for key in patterns if "*" in key), key=lambda key: (-key.index("*"), -len(key))):
        start, _, end = pattern.partition("*")
        if name.startswith(start) and name[len(start) :].endswith(end):
            return patterns[pattern], name[len(start) :].removesuffix(end)
    return None, ""


class NpmPackages:
    def __init__(self, by_folder: Mapping[str, Table], workspaces: Mapping[str, list[str]]) -> None:
        self.folders = {*by_folder, *workspaces}
        self._by_folder = by_folder
        self._members: dict[tuple[str, str], str] = {}
        for folder, package in by_folder.items():
            for root in ancestors(folder):
                if _is_member(folder.removeprefix(within(root)), workspaces.get(root, [])):
                    self._members.setdefault((root, string(package, "name")), folder)

    def locate(self, folder: str, specifier: str) -> tuple[str | None, str]:
        """The folder of the package that a file in `folder` means, if it is one of ours, and the path within it."""
        name, subpath = _NAME.findall(specifier)[0]
        for above in (folder, *ancestors(folder)):
            package = self._by_folder.get(above, {})
            if name and string(package, "name") == name:
                return above, f".{subpath}"
            for group in _DEPENDENCIES:
                protocol, _, place = string(package, group, name).partition(":")
                if protocol in ("file", "link", "portal"):
                    return join(above, place), f".{subpath}"
            if (above, name) in self._members:
                return self._members[above, name], f".{subpath}"
        return None, ""

    def targets(self, folder: str, specifier: str) -> Iterator[tuple[str, str]]:
        """Where a bare specifier may lead, as a package's folder and a path within it."""
        if specifier.startswith("#"):
            home = enclosing(f"{within(folder)}*", self._by_folder)
            if home is not None:
                for target in _mapped(table(self._by_folder[home], "imports"), specifier):
                    yield from [(home, target)] if target.startswith(".") else self._exported(folder, target)
        else:
            yield from self._exported(folder, specifier)

    def entries(self, folder: str) -> list[str]:
        package = self._by_folder.get(folder, {})
        return [entry for key in ("source", "types", "typings", "module", "main") if (entry := string(package, key))]

    def _exported(self, folder: str, specifier: str) -> Iterator[tuple[str, str]]:
        home, subpath = self.locate(folder, specifier)
        if home is None:
            return
        exports = at(self._by_folder.get(home), "exports")
        if exports is None:
            targets = [subpath, join("src", subpath)]
        else:
            by_subpath = table(exports) if any(key.startswith(".") for key in table(exports)) else {".": exports}
            targets = _mapped(by_subpath, subpath)
        yield from ((home, target) for target in targets)


async def read_packages(manifests: Manifests) -> NpmPackages:
    found = await manifests.tables(manifests.named(r"package\.json"))
    packages = {parent(path): package for path, package in found.items()}
    workspaces = {
        folder: strings(package, "workspaces") or strings(package, "workspaces", "packages")
        for folder, package in packages.items()
    }
    for path, lerna in (await manifests.tables(manifests.named(r"lerna\.json"))).items():
        workspaces.setdefault(parent(path), []).extend(strings(lerna, "packages") or ["packages/*"])
    for path, text in (await manifests.texts(manifests.named(r"pnpm-workspace\.yaml"))).items():
        workspaces.setdefault(parent(path), []).extend(_LISTED.findall(text) or ["**"])
    return NpmPackages(packages, workspaces)


def _is_member(folder: str, patterns: list[str]) -> bool:
    def matches(pattern: str) -> bool:
        pattern = join(pattern)
        return fnmatchcase(folder, pattern) and ("**" in pattern or pattern.count("/") == folder.count("/"))

    return any(map(matches, patterns)) and not any(matches(p[1:]) for p in patterns if p.startswith("!"))


def _mapped(patterns: Table, name: str) -> list[str]:
    value, star = best_match(patterns, name)
    return [target.replace("*", star) for target in _under_any_condition(value, MAX_NESTING)]


def _under_any_condition(value: object, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, dict | list):
        for branch in value.values() if isinstance(value, dict) else value:
            yield from _under_any_condition(branch, depth - 1)
