"""The tree of Rust modules that `mod` declarations span, and the walk of a path through it."""

from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from sakura.graph.languages.cargo import Crates, submodule_folder
from sakura.graph.outline import Links, Outline
from sakura.graph.paths import first, join, name_of, parent

MAX_HOPS = 40
"""How many re-exports, or parents, are followed from one name."""


class Module(NamedTuple):
    file: str
    scope: str = ""
    """The path of an inline module within the file."""


class ModuleTree:
    """The modules of a repository's crates. One name may stand for several, as every `#[cfg]` counts."""

    def __init__(self, outlines: Mapping[str, Outline], files: Container[str], crates: Crates) -> None:
        self._outlines = outlines
        self._files = files
        self._crates = crates
        self._children: dict[tuple[Module, str], list[Module]] = {}
        self._parents: dict[str, Module] = {}
        self._used: dict[tuple[Module, str], list[str]] = {}
        self._found: dict[tuple[Module, str], list[Module]] = {}
        self._hops = 0
        # Where a library and a program share a module, the library is its parent.
        for path in sorted(outlines, key=lambda path: (name_of(path) != "lib.rs", path)):
            self._declare(path)

    def resolve(self, path: str, outline: Outline) -> Links:
        imports: list[str | None] = []
        for kind, module, name, detail in self._statements(path):
            if kind == "mod":
                imports += [child.file for child in self._children.get((module, name), ())]
            elif kind == "use":
                imports += [end.file for end, _ in self._walk(module, detail)]
            elif kind == "include":
                imports.append(first([join(parent(path), detail)], self._files))
        mentions = (use.split(",") for use in outline.uses.split())
        return Links(
            imports, [end.file for scope, name in mentions for end, _ in self._walk(Module(path, scope), name)]
        )

    def _statements(self, path: str) -> Iterator[tuple[str, Module, str, str]]:
        for statement in self._outlines[path].imports:
            kind, scope, name, detail = statement.split(" ", 3)
            yield kind, Module(path, scope), name, detail

    def _declare(self, path: str) -> None:
        # The root of a crate, and a file that `#[path]` names, keep their submodules beside them.
        own = [parent(path)] if self._crates.is_root(path) else [submodule_folder(path), parent(path)]
        folders = {"": own}
        for kind, module, name, detail in self._statements(path):
            around = folders.get(module.scope, own)
            bases = [parent(path)] if detail and not module.scope else around
            if kind == "use":
                self._used.setdefault((module, name), []).append(detail)
            elif kind == "inline":
                child = Module(path, f"{module.scope}/{name}".lstrip("/"))
                folders[child.scope] = [join(base, detail or name) for base in bases]
                self._children.setdefault((module, name), []).append(child)
            elif kind == "mod":
                endings = [detail] if detail else [f"{name}.rs", f"{name}/mod.rs"]
                if file := first((join(base, ending) for base in bases for ending in endings), self._outlines):
                    self._children.setdefault((module, name), []).append(Module(file))
                    self._parents.setdefault(file, module)

    def _walk(self, start: Module, path: str) -> list[tuple[Module, bool]]:
        """The last modules on a path, each with whether the path ends at it."""
        head, *rest = path.removesuffix("::*").split("::")
        if head == "" and rest:
            modules = self._outside(start, rest.pop(0))
        elif head == "crate":
            modules = [self._root(start)]
        else:
            modules = self._step(start, head) or self._outside(start, head)
        ends = []
        for number, name in enumerate(rest, start=1):
            is_last = number == len(rest) and not path.endswith("*")
            steps = {m: [] if is_last and self._is_hidden(m, name) else self._step(m, name) for m in modules}
            ends += [(module, False) for module, inner in steps.items() if not inner]
            modules = [module for inner in steps.values() for module in inner]
        return ends + [(module, True) for module in modules]

    def _is_hidden(self, module: Module, name: str) -> bool:
        """Whether an item hides a module's name: after `mod spawn; pub use spawn::spawn;` it means the function."""
        return any(f"::{path}".endswith(f"::{name}::{name}") for path in self._used.get((module, name), ()))

    def _outside(self, start: Module, name: str) -> list[Module]:
        """What a name from outside means: another crate or, in the 2015 edition, a module at the crate's root."""
        library = self._crates.library(name, start.file)
        if library and library in self._outlines:
            return [Module(library)]
        return self._children.get((self._root(start), name), []) if self._crates.is_2015(start.file) else []

    def _step(self, module: Module, name: str) -> list[Module]:
        if name in ("self", "super"):
            above = module if name == "self" else self._parent(module)
            return [above] if above else []
        key = module, name
        if key in self._children:
            return self._children[key]
        if key not in self._found and self._hops < MAX_HOPS:
            self._found[key] = []  # re-exports may go round in a circle
            self._hops += 1
            self._found[key] = list(dict.fromkeys(self._brought_in(module, name)))
            self._hops -= 1
        return self._found.get(key, [])

    def _brought_in(self, module: Module, name: str) -> Iterator[Module]:
        """The modules that `use` gives a name to, or that the layout suggests if the file was not read."""
        if self._outlines[module.file] == Outline():
            stem = join(submodule_folder(module.file), name)
            yield from (Module(file) for file in (f"{stem}.rs", f"{stem}/mod.rs") if file in self._outlines)
        named = self._used.get((module, name))
        for path in named or self._used.get((module, "*"), []):
            for end, is_module in self._walk(module, path):
                if is_module:
                    yield from [end] if named else self._step(end, name)

    def _parent(self, module: Module) -> Module | None:
        if module.scope:
            return Module(module.file, parent(module.scope))
        if module.file in self._parents or self._crates.is_root(module.file):
            return self._parents.get(module.file)
        folder = parent(submodule_folder(module.file))
        candidates = (f"{folder}.rs", *(join(folder, name) for name in ("mod.rs", "lib.rs", "main.rs")))
        file = first((candidate for candidate in candidates if candidate != module.file), self._outlines)
        return Module(file) if file else None

    def _root(self, module: Module) -> Module:
        root = Module(module.file)
        for _ in range(MAX_HOPS):
            if (above := self._parent(root)) is None:
                break
            root = Module(above.file)
        return root
