"""JavaScript and TypeScript, with the scripts of Vue and Svelte components, resolved as `tsc` and bundlers do."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from sakura.graph.code import bare, written
from sakura.graph.languages.npm import NpmPackages, read_packages
from sakura.graph.languages.tsconfig import Projects, read_projects
from sakura.graph.manifests import Manifests
from sakura.graph.outline import Links, Outline, Resolve, names, once
from sakura.graph.paths import ancestors, first, join, parent, within

_NAME = r"""(["'`])(?P<name> +)\1"""
_ARGUMENT = rf"\(\s*+{_NAME}\s*+[,)]"
# Each starts with its word and looks behind it afterwards, since `re` finds a plain word many times faster.
_IMPORTS = [
    re.compile(rf"{word}(?<![\w$]{word})(?<![^.]\.{word})\s*+{rest}")
    for word, rest in (("from", _NAME), ("import", _NAME), ("import", _ARGUMENT), ("require", _ARGUMENT))
]
_MENTION = re.compile(rf"(?:require\.resolve|jest\.mock|vi\.mock|new URL){_ARGUMENT}")
_GAP = r"(?:[\s(]++|/\*[^\n]{0,200}?\*/|//[^\n]{0,200}+){0,20}+"
_SPECIFIERS = [
    re.compile(rf"""{word}{_GAP}["'`]([^"'`\n]++)""")
    for word in ("from", "import", r"require(?:\.resolve)?", r"\.mock", "new URL")
]
_DIRECTIVE = re.compile(r"""^///\s*<reference\s+path\s*=\s*["']([^"'\n]+)""", re.MULTILINE)
_SCRIPT = re.compile(r"<!--.*?(?:-->|\Z)|<script\b[^<>]*+>(.*?)(?:</script|\Z)", re.DOTALL)

_TYPED = {".js": (".ts", ".tsx"), ".jsx": (".tsx", ".ts"), ".mjs": (".mts",), ".cjs": (".cts",)}
_DECLARED = {".js": ".d.ts", ".jsx": ".d.ts", ".mjs": ".d.mts", ".cjs": ".d.cts"}
_FROM_TYPESCRIPT = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".json", ".vue", ".svelte")
_FROM_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".json", ".ts", ".tsx", ".vue", ".svelte", ".d.ts")


def outline(text: str, grammar: str) -> Outline:
    if grammar == "component":
        text, grammar = "\n".join(_SCRIPT.findall(text)), "typescript"
    if not any(word in text for word in ("import", "export", "require", "reference", ".mock", "new URL")):
        return Outline()
    code = bare(text, grammar)
    imports = [written(text, match, "name") for pattern in _IMPORTS for match in pattern.finditer(code)]
    header = text[: len(code) - len(code.lstrip())]
    uses = [f"./{path}" for path in _DIRECTIVE.findall(header)]
    uses += [written(text, match, "name") for match in _MENTION.finditer(code)]
    return Outline(once(imports), uses=names(uses))


def specifiers_in(text: str) -> list[str]:
    """Return all that `outline` would find, and what only looks like it in comments and strings, with no parsing."""
    found = [specifier for pattern in _SPECIFIERS for specifier in pattern.findall(text)]
    return found + [f"./{path}" for path in _DIRECTIVE.findall(text)] if "<reference" in text else found


async def resolver(outlines: Mapping[str, Outline], manifests: Manifests) -> Resolve:
    packages = await read_packages(manifests)
    return Modules(manifests, packages, await read_projects(manifests, packages)).resolve


class Modules:
    def __init__(self, manifests: Manifests, packages: NpmPackages, projects: Projects) -> None:
        self._files = manifests.files
        self._packages = packages
        self._projects = projects
        self._find_cached = cache(self._find_from)
        configured = {*packages.folders, *projects.folders}
        self._home = cache(lambda folder: first((folder, *ancestors(folder)), configured) or "")

    def resolve(self, path: str, outline: Outline) -> Links:
        folder, typed = parent(path), path.endswith(("ts", "tsx"))
        return Links(
            [self._find(folder, name, typed) for name in outline.imports],
            [self._find(folder, name, typed) for name in outline.uses.split()],
        )

    def _find(self, folder: str, specifier: str, typed: bool) -> str | None:
        """Unless a specifier is relative, it leads to one file from all the folders that share their build files."""
        return self._find_cached(folder if specifier.startswith(".") else self._home(folder), specifier, typed)

    def _find_from(self, folder: str, specifier: str, typed: bool) -> str | None:
        specifier = specifier.partition("?")[0]
        is_folder = specifier.rpartition("/")[2] in ("", ".", "..")
        for place in self._places(folder, specifier):
            if found := (not is_folder and self._as_file(place, typed)) or self._as_folder(place, typed):
                return found
        return None

    def _places(self, folder: str, specifier: str) -> Iterator[str]:
        if specifier.partition("/")[0] in (".", ".."):
            yield join(folder, specifier)
            yield from self._projects.overlays(folder, join(folder, specifier))
            return
        yield from self._projects.aliases(folder, specifier)
        for package, target in self._packages.targets(folder, specifier):
            yield from self._projects.sources(package, target)

    def _as_file(self, place: str, typed: bool) -> str | None:
        stem, dot, suffix = place.rpartition(".")
        sources = [stem + source for source in _TYPED.get(dot + suffix, ())]
        declarations = [stem + _DECLARED[dot + suffix]] if sources else []
        if typed:
            named, suffixes = [*sources, *declarations, place], _FROM_TYPESCRIPT
            return first([*named, *(place + suffix for suffix in suffixes)], self._files)
        return first([place, *sources, *(place + suffix for suffix in _FROM_JAVASCRIPT), *declarations], self._files)

    def _as_folder(self, folder: str, typed: bool) -> str | None:
        entries = [place for entry in self._packages.entries(folder) for place in self._projects.sources(folder, entry)]
        places = [place for entry in entries for place in (entry, f"{entry}/index")] + [f"{within(folder)}index"]
        return next(filter(None, (self._as_file(place, typed) for place in places)), None)
