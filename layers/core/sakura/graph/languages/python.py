"""Python: relative imports by folder, and absolute ones along a search path worked out from the layout.

`from p import x` leads to the submodule `x` if there is one, else to `p`. Parent packages get no edge.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from sakura.graph.code import bare, tight, written
from sakura.graph.manifests import Manifests, Table, items, string, strings, table
from sakura.graph.outline import Links, Outline, Resolve, names, once
from sakura.graph.paths import Nearby, ancestors, folders_of, join, name_of, parent, within

MAX_LEAD = 300
"""How far before `import` its `from` may stand."""

# Patterns start with a plain word where they can, since `re` finds one many times faster.
_IMPORT = re.compile(r"import(?<!\wimport)\b[ \t]*+(?:\((?P<group>[\w\s,]*+)\)|\(?(?P<line>[^\n;]*))")
_LEAD = re.compile(r"(?:^|[;:])\s*+(?:lazy +)?(?:from\b([\w. \t]++))?$")
_BLOCK_END = re.compile(r"\n\n(?=class |def |@)")
_DYNAMIC = re.compile(r"""import(?:_module|__)\(\s*["']( +)["']\s*\)""")
_SETUP_FOLDER = re.compile(r"""(?:find_\w*packages\(|where\s*=|["']["']\s*:|(?<=\n)[ \t]+=)\s*["']?([\w./-]+)""")
_SOURCE_FOLDERS = ("src", "lib")
_ASIDE = re.compile(r"(?:^|/)_?(?:tests?|testdata|fixtures?|examples?|samples?|docs?|vendor|third_party)(?=/|$)")
_MODULE_FILES = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")


def outline(text: str, grammar: str) -> Outline:
    last = text.rfind("import")
    if last < 0:
        return Outline()
    # Nothing after the last import's top-level block needs parsing, once a string that the cut leaves open is closed.
    if end := _BLOCK_END.search(text, last):
        text = text[: end.end()] + "#'''\n" + '#"""\n'
    code = bare(text, grammar).replace("\\\n", "  ")
    imports = once(name for match in _IMPORT.finditer(code) for name in _imported(code, match))
    return Outline(imports, uses=names(written(text, match, 1) for match in _DYNAMIC.finditer(code)))


def _imported(code: str, match: re.Match[str]) -> Iterator[str]:
    """Yield what a statement imports: `a.b` for a module, and `a.b c` for something taken from it."""
    if lead := _LEAD.search(code[max(match.start() - MAX_LEAD, 0) : match.start()].rpartition("\n")[2]):
        module = tight(lead[1] or "")
        for item in (match["group"] or match["line"] or "").split(","):
            if words := item.split():
                yield f"{module} {words[0]}" if module else words[0]


async def resolver(outlines: Mapping[str, Outline], manifests: Manifests) -> Resolve:
    roots = {""}
    for path, project in (await manifests.tables(manifests.named(r"pyproject\.toml"))).items():
        roots.update(join(parent(path), folder) for folder in ("", *_SOURCE_FOLDERS, *_declared_folders(project)))
    for path, text in (await manifests.texts(manifests.named(r"setup\.(?:py|cfg)"))).items():
        roots.update(join(parent(path), folder) for folder in ("", *_SOURCE_FOLDERS, *_SETUP_FOLDER.findall(text)))
    return SearchPath(outlines, roots).resolve


def _declared_folders(project: Table) -> Iterator[str]:
    tool = table(project, "tool")
    yield from strings(tool, "setuptools", "packages", "find", "where")
    yield string(tool, "setuptools", "package-dir", "")
    yield string(tool, "pdm", "build", "package-dir")
    yield string(tool, "maturin", "python-source")
    yield string(tool, "uv", "build-backend", "module-root")
    yield from (string(package, "from") for package in items(tool, "poetry", "packages"))
    yield from map(parent, strings(tool, "hatch", "build", "targets", "wheel", "packages"))
    yield from strings(tool, "pytest", "ini_options", "pythonpath")


class SearchPath:
    def __init__(self, paths: Iterable[str], declared: set[str]) -> None:
        self._modules: dict[str, str] = {}
        """By path without a suffix. A package hides a module of its name, and code hides its stubs."""
        self._packages: set[str] = set()
        files = list(paths)
        for ending in _MODULE_FILES:
            for path in files:
                if f"/{path}".endswith(ending):
                    self._modules.setdefault(path[: -len(ending)] if len(path) >= len(ending) else "", path)
                    if "/" in ending and "/" in path:
                        self._packages.add(parent(path))
        self._declared = declared
        self._folders = folders_of(files)
        self._names = {name_of(place) for place in (*self._modules, *self._folders)}
        self._homes = self._homes_by_name()
        self._near = cache(self._roots_around)
        self._find = cache(self._find_from)

    def resolve(self, path: str, outline: Outline) -> Links:
        folder = parent(path)
        return Links(
            [self._find(folder, name) for name in outline.imports],
            [self._find(folder, name) for name in outline.uses.split()],
        )

    def _find_from(self, folder: str, imported: str) -> str | None:
        module, _, member = imported.partition(" ")
        dotted = module.lstrip(".")
        top = dotted.partition(".")[0]
        if level := len(module) - len(dotted):
            roots: Iterable[str] = [join(folder, "../" * (level - 1))]
        else:
            roots = self._roots(folder, top) if top in self._names else ()
        for root in roots:
            stem = within(root) + dotted.replace(".", "/") if dotted else root
            if found := (member and self._modules.get(within(stem) + member)) or self._modules.get(stem):
                return found
        return None

    def _roots(self, folder: str, top: str) -> Iterator[str]:
        if top in sys.stdlib_module_names:
            # A project may shadow the standard library, but a `types.py` deep in its tree is not on the path.
            yield from (root for root in self._near(folder) if root in self._declared)
            return
        yield from self._near(folder)
        if top in self._homes:
            for home in self._homes[top].nearest(within(folder) + top):
                if _is_open_to(parent(home), folder):
                    yield parent(home)

    def _roots_around(self, folder: str) -> list[str]:
        """The import roots for a folder: itself, as for a script, and each one above it that is no package."""
        above = [folder, *ancestors(folder)]
        roots = [root for root in above if root in self._declared or self._is_outside_packages(root)]
        roots += [within(root) + name for root in roots for name in _SOURCE_FOLDERS]
        roots = [root for root in once([*roots, folder]) if root in self._folders]
        return [root for root in roots if root not in self._packages or root in self._declared]

    def _is_outside_packages(self, folder: str) -> bool:
        return self._packages.isdisjoint([folder, *ancestors(folder)])

    def _homes_by_name(self) -> dict[str, Nearby]:
        """What could be installed from elsewhere in the repository: top packages, and all that a root holds."""
        tops = {package for package in self._packages if self._is_outside_packages(parent(package))}
        tops.update(top for top in (*self._modules, *self._folders) if top and parent(top) in self._declared)
        homes: dict[str, list[str]] = {}
        for top in tops:
            homes.setdefault(name_of(top), []).append(top)
        return {name: Nearby(found) for name, found in homes.items()}


def _is_open_to(root: str, folder: str) -> bool:
    """Whether `folder` may import from `root`. Tests, examples and vendored code serve only their own files."""
    aside = _ASIDE.search(root)
    return aside is None or within(folder).startswith(within(root[: aside.end()]))
