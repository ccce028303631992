"""Ruby: `require`, `require_relative`, `load` and `autoload`; and constants, which Rails loads with none of them."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING

from sakura.graph.manifests import Manifests
from sakura.graph.outline import Links, Outline, Resolve, names, once
from sakura.graph.paths import Endings, ancestors, first, join, name_of, parent, within
from sakura.graph.syntax import parse, span

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_NESTING = 16

_LOADERS = ("require", "require_relative", "require_dependency", "load", "autoload")
_KINDS = ("class", "module", "scope_resolution", "constant", "call")
_CONSTANT = re.compile(r"(?:::)?[A-Z]\w*(?:::[A-Z]\w*)*")
_LITERAL = re.compile(r"""["']([^"']*)["']""")
_HERE = re.compile(r"__dir__|File\.dirname\(__FILE__\)")
_INTERPOLATED_HERE = re.compile(rf"#\{{(?:{_HERE.pattern})\}}")
_REQUIRE_PATHS = re.compile(r"require_paths?\s*(?:=|<<)(.*)")


def outline(text: str, grammar: str) -> Outline:
    """Outline a Ruby file. A use is a constant with the module that it is written in, as in `Shop::Cart/Item`."""
    imports: list[str] = []
    declares, uses = [], []
    nesting = [("", len(text) + 1)]
    done = 0
    for node in parse(text, grammar).find_all(any=[{"kind": kind} for kind in _KINDS]):
        kind = node.kind()
        loader = _loader(node) if kind == "call" else None
        if kind == "call" and not loader:
            continue
        start, end = span(node)
        while nesting[-1][1] <= start:
            nesting.pop()
        scope = nesting[-1][0]
        if loader:
            imports += _loaded(loader, node.field("arguments"), scope)
        elif kind in ("class", "module"):
            if (name := node.field("name")) and len(nesting) < MAX_NESTING:
                declares.append(re.sub(r"[\s/]", "", f"{scope}::{name.text()}").rpartition("::::")[2].lstrip(":"))
                nesting.append((declares[-1], end))
                done = span(name)[1]
        elif start >= done and (constant := _CONSTANT.fullmatch(text, start, end)):
            uses.append(f"{scope}/{constant[0]}")
            done = end
    return Outline(once(imports), once(declares), names(uses))


def _loader(call: "SgNode") -> str | None:
    """The method's name, if the call loads a file."""
    method = call.field("method")
    if method is None or (name := method.text()) not in _LOADERS:
        return None
    receiver = call.field("receiver")
    return name if receiver is None or name == "autoload" or receiver.text() in ("Kernel", "::Kernel") else None


def _loaded(method: str, given: "SgNode | None", scope: str) -> Iterator[str]:
    """Yield the path that a call loads: on the load path, or from the file's own folder if it starts with a dot."""
    arguments = [node.text() for node in given.named_children() if node.kind() != "comment"] if given else []
    if method == "autoload" and len(arguments) == 1:  # Active Support derives the path from the name
        yield _underscored(f"{scope}::{arguments[0].lstrip(':')}".lstrip(":"))
    elif path := _path("".join(arguments[1:2] if method == "autoload" else arguments[:1])):
        yield f"./{path}" if method == "require_relative" else path


def _path(expression: str) -> str | None:
    pieces = _LITERAL.findall(_INTERPOLATED_HERE.sub("", expression))
    if not pieces or any("#{" in piece for piece in pieces):
        return None
    if _HERE.search(expression):
        return "/".join([".", *pieces])
    if "__FILE__" in expression:
        return "/".join(["./file", *pieces])
    return pieces[0] if _LITERAL.fullmatch(expression) else None


def _underscored(constant: str) -> str:
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", constant).replace("::", "/").lower()


async def resolver(outlines: Mapping[str, Outline], manifests: Manifests) -> Resolve:
    gem_folders: set[str] = set()
    for path, text in (await manifests.texts(manifests.named(r".*\.gemspec"))).items():
        listed = re.findall(r"(?<![%.\w])[\w/-]+", " ".join(_REQUIRE_PATHS.findall(text)))
        gem_folders.update(join(parent(path), folder) for folder in listed or ["lib"])
    projects = {"", *map(parent, manifests.named(r"Gemfile|Rakefile|.*\.gemspec"))}
    return LoadPath(outlines, gem_folders, projects).resolve


class LoadPath:
    def __init__(self, outlines: Mapping[str, Outline], gem_folders: set[str], projects: set[str]) -> None:
        self._projects = projects
        self._files = outlines
        self._gem_folders = gem_folders
        self._endings = Endings(outlines)
        self._find = cache(self._find_from)
        openers: dict[str, list[str]] = {}
        for path, outline in outlines.items():
            for constant in outline.declares:
                openers.setdefault(constant, []).append(path)
        self._homes = {constant: _home(constant, paths) for constant, paths in openers.items()}

    def resolve(self, path: str, outline: Outline) -> Links:
        imports = [self._find(parent(path), name) for name in outline.imports]
        constants = (self._constant(*use.split("/")) for use in outline.uses.split())
        return Links(imports, [self._homes[name] for name in constants if name and name not in outline.declares])

    def _find_from(self, folder: str, name: str) -> str | None:
        files = [f"{name}.rb", name]
        if name.startswith("."):  # `require` takes such a path from the working folder, likely the root
            return first((join(root, file) for root in (folder, "") for file in files), self._files)
        # The root is on no load path, but `load` reads from it, and the scripts that lie there often add it.
        roots = [*self._load_path(folder), *([""] if "/" in name or "." in name or not folder else [])]
        if found := first((join(root, file) for root in roots for file in files), self._files):
            return found
        elsewhere = (path for file in files for path in self._endings.nearest(file, f"{folder}/*")[:50])
        return next((path for path in elsewhere if self._is_on_path(path, name)), None)

    def _load_path(self, folder: str) -> Iterator[str]:
        """Yield the `lib` of each project around a folder, and for all but its own code, `test` and `spec`.

        A folder within a `lib` is a namespace and no project, unless it has build files.
        """
        for home in (folder, *ancestors(folder)):
            if home in self._projects or "lib" not in home.split("/"):
                in_library = within(folder).startswith((f"{within(home)}lib/", f"{within(home)}app/"))
                yield from (join(home, root) for root in (("lib",) if in_library else ("lib", "test", "spec")))

    def _is_on_path(self, path: str, name: str) -> bool:
        root = join(path.removesuffix(".rb").removesuffix(name.removesuffix(".rb")))
        return root in self._gem_folders or name_of(parent(root)) == "app"

    def _constant(self, scope: str, name: str) -> str | None:
        """The file of a constant. The innermost module with its first name decides, then the longest class."""
        scopes = [] if name.startswith("::") else scope.split("::")
        parts = name.lstrip(":").split("::")
        for depth in range(len(scopes), -1, -1):
            longest_first = ("::".join(scopes[:depth] + parts[:length]) for length in range(len(parts), 0, -1))
            if found := first(longest_first, self._homes):
                return found
        return None


def _home(constant: str, openers: list[str]) -> str | None:
    """The file that a constant belongs to. Of the many that open a namespace, it is the one named after it."""
    name = _underscored(constant.rpartition("::")[2]) + ".rb"
    named = [path for path in openers if name_of(path) == name] or openers
    return named[0] if len(named) == 1 else None
