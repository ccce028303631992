"""Go: import paths by go.mod, go.work and `replace`, under every build tag."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache

from sakura.graph.code import bare, blocks, outermost, written
from sakura.graph.declarations import Declarations
from sakura.graph.manifests import Manifests
from sakura.graph.outline import Links, Outline, Resolve, names, once
from sakura.graph.paths import Nearby, ancestors, first, join, name_of, parent

_PACKAGE = re.compile(r"\bpackage\s+(\w+)")
_IMPORTS = re.compile(r"""\bimport\b\s*+(?:\((?:[\w.\s;]|"[ ]*"|`[ ]*`)*+|[\w.]*+\s*+["`] +["`])""")
_SPEC = re.compile(r"""(?:(?<![\w.])(?!import\b)(?P<alias>\w++|\.)[ \t]*+)?["`](?P<path> +)["`]""")
_LIST = r"(\w++(?:, *+\w++)*+)"
_DECLARED = re.compile(rf"^(?:func|type|var|const) +{_LIST}", re.MULTILINE)
_METHOD = re.compile(r"^func *\(\) *(\w+)", re.MULTILINE)
_GROUP = re.compile(r"\b(?:type|var|const) *$")
_MEMBER = re.compile(rf"^[ \t]*+{_LIST}", re.MULTILINE)
_LOCAL = re.compile(rf"(?<!\w)(?<!, ){_LIST} *+:=|\bvar +{_LIST}|[(,] *+(\w++) +[\w*\[.]")
_NAME = re.compile(r"(?<![\w.])(?<!\) )([^\W\d]\w*+)(\.\w+)?|(?<=\.\.\.|.\) )([^\W\d]\w*+)(\.\w+)?")
_FIELD = re.compile(r"^[ \t]++(?!(?:return|case|go|defer|if|for|switch)\b)\w++(?: ++(?=[\w*\[])|:(?!=))", re.MULTILINE)
_CALL = re.compile(r"(?<!\w)(\w*+)\.\s*+(\w++)(?=\()")
_MODULE = re.compile(r'^\s*module[\s(]+"?([^\s"]+)', re.MULTILINE)
_REPLACE = re.compile(r'(?<!\S)"?([^\s"]++)"?(?: +v\S++)? *=> *"?(\.[^\s"]*)')
_USE = re.compile(r'^[ \t]*+(?:use[ \t(]+)?"?([\w.][^\s"]*+)"?[ \t)]*+$', re.MULTILINE)


def outline(text: str, grammar: str) -> Outline:
    code = bare(text, grammar)
    specs = (spec for found in _IMPORTS.finditer(code) for spec in _SPEC.finditer(code, *found.span()))
    imports = once(f"{spec['alias'] or ''} {written(text, spec, 'path')}" for spec in specs)
    declares = once(_declared(outermost(code)))
    local = {name for found in _LOCAL.findall(code) for name in re.findall(r"\w+", " ".join(found))}
    packages = {spec.partition(" ")[0] or name_of(spec.strip()) for spec in imports}
    uses = {f".{name}" for receiver, name in _CALL.findall(code) if receiver not in packages}
    for found in _NAME.findall(_FIELD.sub(" ", _PACKAGE.sub("", code, count=1))):
        name, member = found[0] or found[2], found[1] or found[3]
        if member[1:2].isupper():
            uses.add(name + member)
        if name not in local:
            uses.add(name)
    package = _PACKAGE.search(code)
    return Outline(imports, declares, names(uses.difference(declares)), package[1] if package else "")


def _declared(top: str) -> Iterator[str]:
    lists = _DECLARED.findall(top)
    for head, group in blocks(top, "()"):
        if _GROUP.search(head[-10:]):
            lists += _MEMBER.findall(outermost(group, "()"))
    yield from (name for found in lists for name in re.findall(r"\w+", found) if name not in ("_", "init", "main"))
    yield from (f".{name}" for name in _METHOD.findall(outermost(top, "()")))


async def resolver(outlines: Mapping[str, Outline], manifests: Manifests) -> Resolve:
    texts = await manifests.texts(manifests.named(r"go\.(?:mod|work)"))
    texts = {path: re.sub(r"//.*", "", text) for path, text in texts.items()}
    modules = {parent(path): found[1] for path, text in texts.items() if (found := _MODULE.search(text))}
    chosen: dict[tuple[str, str], str] = {}
    for path, text in sorted(texts.items()):
        folder = parent(path)
        members = (join(folder, used) for used in _USE.findall(text) if path.endswith(".work"))
        chosen |= {(folder, modules[member]): member for member in members if member in modules}
        chosen |= {(folder, module): join(folder, place) for module, place in _REPLACE.findall(text)}
    return GoPackages(outlines, modules or _guess_module(outlines), chosen).resolve


def _guess_module(outlines: Mapping[str, Outline]) -> dict[str, str]:
    """Guess the root's import path, with no go.mod: the one under which most imports name folders that exist."""
    folders = {parent(path) for path in outlines}
    imported = {spec.partition(" ")[2] for outline in outlines.values() for spec in outline.imports}
    hosted = sorted(path for path in imported if "." in path.partition("/")[0])
    votes = Counter(root for path in hosted for root in ancestors(path) if path[len(root) :].lstrip("/") in folders)
    return {"": votes.most_common(1)[0][0]} if votes else {}


class GoPackages:
    def __init__(
        self, outlines: Mapping[str, Outline], modules: Mapping[str, str], chosen: Mapping[tuple[str, str], str]
    ) -> None:
        self._chosen = chosen
        homes: dict[str, list[str]] = {}
        for folder, module in modules.items():
            homes.setdefault(module, []).append(join(folder, "go.mod"))
        self._homes = {module: Nearby(paths) for module, paths in homes.items()}
        self._folder_of = cache(self._locate)
        self._names: dict[str, str] = {}
        self._public, self._within = Declarations(), Declarations()
        for path, outline in sorted(outlines.items()):
            folder = parent(path)
            package = f"{folder} {outline.package}"
            self._within.add(path, package, outline.declares)
            if not path.endswith("_test.go") and name_of(path)[0] not in "_.":
                self._public.add(path, package, (name for name in outline.declares if name.lstrip(".")[0].isupper()))
                # A `main` beside a library is a generator that a build tag leaves out.
                if self._names.get(folder, "") in ("", "main"):
                    self._names[folder] = outline.package

    def resolve(self, path: str, outline: Outline) -> Links:
        folder = parent(path)
        by_qualifier: dict[str, set[str]] = {".": set()}
        for use in outline.uses.split():
            qualifier, _, name = use.partition(".")
            by_qualifier.setdefault(qualifier if name else ".", set()).add(name if qualifier and name else use)
        methods = by_qualifier.get("", set())

        imports: set[str] = set()
        for spec in outline.imports:
            alias, _, imported = spec.partition(" ")
            if (target := self._folder_of(folder, imported)) is not None:
                used = by_qualifier.get(alias or self._names[target], set())
                # A package's external tests also see what its own test files export.
                declared = self._within if target == folder else self._public
                package = f"{target} {self._names[target]}"
                files = declared.used(package, used | methods, path) if used else None
                imports.update(files or self._public.members(package, path))  # any of them may hold an `init`
        own = self._within.used(f"{folder} {outline.package}", by_qualifier["."] | methods, path)
        return Links(imports, (file for file in own if path.endswith("_test.go") or not file.endswith("_test.go")))

    def _locate(self, folder: str, imported: str) -> str | None:
        folders = [join(folder, imported)] if imported.startswith(".") else self._candidates(folder, imported)
        return first(folders, self._names)

    def _candidates(self, folder: str, imported: str) -> Iterator[str]:
        """Yield the folders that an import may mean, by the longest module path first, as modules may nest."""
        for module in (imported, *ancestors(imported)):
            rest = imported[len(module) :].lstrip("/")
            for above in (folder, *ancestors(folder)):
                if (above, module) in self._chosen:
                    yield join(self._chosen[above, module], rest)
            if module in self._homes:
                yield join(parent(self._homes[module].nearest(f"{folder}/*")[0]), rest)
