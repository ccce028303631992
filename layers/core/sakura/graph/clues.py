"""What a file must hold to matter to a change's part of the graph, so that no other has to be parsed.

A file matters if it may lead to a changed file, if a changed file may newly lead to it, or if it may decide where a
name leads. A clue may pick too many files, but never too few.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from sakura.graph.outline import Outline
from sakura.graph.paths import name_of, parent, within
from sakura.graph.words import has_word, may_define, words_in, words_of

type Clue = Callable[[str, str], object]
"""Takes a file's path and text."""


class Touched(NamedTuple):
    """A file that the change adds, edits or deletes. The outline of a side where it does not exist is empty."""

    path: str
    before: Outline
    after: Outline

    @property
    def stem(self) -> str:
        return name_of(self.path).partition(".")[0]

    @property
    def declares(self) -> set[str]:
        """The last word of each name that it declares, on either side."""
        return {word for name in (*self.before.declares, *self.after.declares) for word in _words(name)[-1:]}

    @property
    def packages(self) -> set[str]:
        return {*self.before.package.split(), *self.after.package.split()}

    @property
    def imports(self) -> set[str]:
        return {*self.before.imports, *self.after.imports}

    @property
    def differing(self) -> set[str]:
        """The imports and uses that only one side has: all of them, if the file has moved to another package."""
        old, new = ({*side.imports, *side.uses.split()} for side in (self.before, self.after))
        return old ^ new if self.before.package == self.after.package else old | new


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def every_file(path: str, text: str) -> bool:
    return True


def _any_of(*clues: Clue) -> Clue:
    return lambda path, text: any(clue(path, text) for clue in clues)


def _holds(words: Iterable[str]) -> Clue:
    wanted = frozenset(words)
    return lambda path, text: words_in(text, wanted)


def _defines(words: Iterable[str]) -> Clue:
    wanted = frozenset(words)
    return lambda path, text: any(may_define(text, word) for word in words_in(text, wanted))


def _matches(template: str, names: Iterable[str]) -> Clue:
    if not (choices := "|".join(sorted(map(re.escape, names)))):
        return lambda path, text: False
    pattern = re.compile(template.replace("NAME", f"(?:{choices})"))
    return lambda path, text: pattern.search(text)


def by_file_name(paths: Iterable[str]) -> Clue:
    """For C's `#include`, which always spells the file's name."""
    return _holds(word for path in paths for word in _words(name_of(path))[:1])


def python(touched: Sequence[Touched], is_package: Callable[[str], bool]) -> Clue:
    """An import names the module, and its package too unless it is relative."""
    modules = []
    for file in touched:
        home = parent(file.path) if file.stem == "__init__" else file.path.rpartition(".")[0]
        # A top package may be on the search path itself, as a `src` with an `__init__.py` often is.
        package = parent(home) if is_package(parent(home)) and is_package(parent(parent(home))) else ""
        modules.append((name_of(home), name_of(package), within(package)))
    names = frozenset(name for name, _, _ in modules)
    folders = tuple(within(parent(file.path)) for file in touched if file.stem == "__init__")

    def clue(path: str, text: str) -> bool:
        if path.startswith(folders):
            return True
        found = words_in(text, names)
        return any(
            name in found and (path.startswith(folder) or has_word(text, package)) for name, package, folder in modules
        )

    return clue


def jvm(touched: Sequence[Touched]) -> Clue:
    """A Java class that is imported by name is found by its path, and needs no parsing. Other names do."""
    names = {word for file in touched for word in (*file.declares, file.stem, f"{file.stem}Kt")}
    packages = {package for file in touched for package in file.packages}
    starred = {name.removesuffix(".*") for file in touched for name in file.imports if name.endswith(".*")}
    used = {word for file in touched for name in file.differing for word in _words(name) if word[0].isupper()}
    in_kotlin = _defines(words_of(name for file in touched for name in file.differing))
    return _any_of(
        _holds(names),
        _matches(r"package\s+NAME(?![\w.])", packages | starred),
        _matches(r"import\s+NAME\.\*", packages),
        lambda path, text: not used.isdisjoint((stem := name_of(path).partition(".")[0], f"{stem}Kt")),
        lambda path, text: not path.endswith(".java") and ("JvmName" in text or in_kotlin(path, text)),
    )


def go(touched: Sequence[Touched], module_folders: set[str]) -> Clue:
    """A package is a folder, whose name ends its import path."""
    folders = {parent(file.path) for file in touched}
    imported = {name_of(spec.strip()) for file in touched for spec in _go_imports_in_play(file)}
    chosen = folders | module_folders if imported else folders
    return _any_of(
        lambda path, text: parent(path) in chosen or name_of(parent(path)) in imported,
        _matches(r"/NAME[\"`]", {*map(name_of, folders), *(name for file in touched for name in file.packages)}),
    )


def _go_imports_in_play(file: Touched) -> set[str]:
    """A method that is newly called may be of any package that the file imports."""
    return file.imports if file.differing else set()


def csharp(touched: Sequence[Touched]) -> Clue:
    """A `using` of which nothing is used leads to some files of its namespace, so its members matter too."""
    if any(name.startswith("global ") for file in touched for name in file.differing):
        return every_file
    own = {name.rpartition(".")[2] for file in touched for name in file.packages}
    usings = {word for file in touched if file.differing for name in file.imports for word in _words(name)[-1:]}
    return _any_of(
        _holds(word for file in touched for word in file.declares),
        _matches(r"namespace\s+(?:[\w.]+\.)?NAME(?![\w.])", own | usings),
        _matches(r"using\s+(?:[\w.]+\.)?NAME\s*;", own),
        _defines(words_of(name for file in touched for name in file.differing)),
        lambda path, text: "global using" in text,
    )


def php(touched: Sequence[Touched]) -> Clue:
    """Names are the same in any case."""
    names = _holds(word.lower() for file in touched for word in (*file.declares, *_words(file.stem)[:1]))
    used = _defines(word.lower() for file in touched for name in file.differing for word in _words(name)[-1:])
    return lambda path, text: names(path, folded := text.lower()) or used(path, folded)


def ruby(touched: Sequence[Touched]) -> Clue:
    """`require` names the file, other code names its constants, and `autoload` may derive one from the other."""
    camel = {file.stem.title().replace("_", "") for file in touched}
    constants = words_of(name for file in touched for name in file.differing)
    return _any_of(
        _holds(camel.union(*(file.declares for file in touched))),
        _matches(r"""NAME(?:\.\w+)?["']""", (file.stem for file in touched)),
        _matches(r"(?:class|module)\s+(?:\w*::)*NAME\b", (word for word in constants if word[0].isupper())),
    )
