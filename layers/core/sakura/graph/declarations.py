"""Which files declare a name, for the languages that import packages and not files.

Importing a package leads to those of its files whose declarations the importer uses.
"""

from collections.abc import Iterable

from sakura.graph.paths import Nearby

MAX_FILES_PER_NAME = 20
SMALL_PACKAGE = 3


class Declarations:
    """The files that declare each name, by package. A leading dot marks a method declared apart from its type."""

    def __init__(self) -> None:
        self._files: dict[str, dict[str, list[str]]] = {}
        self._rivals: dict[tuple[str, str], Nearby] = {}

    def __contains__(self, package: object) -> bool:
        return package in self._files

    def add(self, path: str, package: str, names: Iterable[str]) -> None:
        declared = self._files.setdefault(package, {})
        for name in {"", *names}:
            declared.setdefault(name, []).append(path)

    def find(self, package: str, name: str, importer: str) -> list[str]:
        """The files nearest the importer that declare a name. Several may (overloads, platforms, parts)."""
        files = self._files[package].get(name, []) if package in self._files else []
        if len(files) < 2:
            return files
        if (package, name) not in self._rivals:
            self._rivals[package, name] = Nearby(files)
        return self._rivals[package, name].nearest(importer)[:MAX_FILES_PER_NAME]

    def used(self, package: str, names: set[str], importer: str) -> set[str]:
        """The files that declare the names used. Without types, a method counts only if just one file has it."""
        declared = self._files.get(package, {})
        clear = (name for name in declared.keys() & names if name[0] != "." or len(declared[name]) == 1)
        return {path for name in clear for path in self.find(package, name, importer)}

    def stand_ins(self, package: str, importer: str) -> list[str]:
        """The files to show for an import of which nothing is used: all of a small package, or a large one's first."""
        files = self.members(package, importer)
        return files if len(files) <= SMALL_PACKAGE else files[:1]

    def members(self, package: str, importer: str) -> list[str]:
        return self.find(package, "", importer)
