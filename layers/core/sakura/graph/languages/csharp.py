"""C#: names are looked up in the enclosing namespaces, then in those of `using` and the project's `global using`."""

import re
from collections.abc import Iterator, Mapping

from sakura.graph.code import bare, blocks
from sakura.graph.declarations import Declarations
from sakura.graph.manifests import Manifests
from sakura.graph.outline import Links, Outline, Resolve, names, once
from sakura.graph.paths import enclosing, parent

MAX_NESTING = 16

_DOTTED = r"[^\W\d]\w*+(?:\.\w++)*+"
_DIRECTIVE = re.compile(r"^[ \t]*+#.*", re.MULTILINE)
_USING = re.compile(
    rf"\b(?P<everywhere>global\s++)?using\s++(?:static\s++|(?P<alias>\w++)\s*+=\s*+)?"
    rf"(?P<name>{_DOTTED})(?P<arguments>\s*+<[^;(){{}}=]{{0,300}}>)?\s*+;"
)
_NAMESPACE = re.compile(rf"\bnamespace\s++({_DOTTED})\s*+(;|$)")
_TYPE = re.compile(
    r"\b(?:(?:class|struct|interface|enum|record)\s++(?!class\b|struct\b|where\b)|delegate\s[^(;{}]{1,200}\s)"
    r"(\w++)(<?)(?(2)|(?=\s*+(?:[(:;{#]|where\b|$)))"
)
_EXTENSION = re.compile(r"\b(\w++)\s*+(?:<[\w\s,]*+>)?\s*+\(\s*+(?:\[[^][]*+\]\s*+)?this\s++\w")
_MEMBER = re.compile(
    r"(?<![\w.])(?!(?:new|return|is|as|await|throw|case|else|in|out|ref|not|or|and|operator)\b)"
    r"(?:\w++|(?<![=\s])[>\]?]) ++([A-Z]\w*+)(?=\s*+[{(=;])"
)
_NAME = re.compile(rf"(?<![\w.])(?P<new>new\s++)?(?P<name>{_DOTTED})(?P<generic><?)(?=(?P<after>\??\s*+[^\s]?))")
_ATTRIBUTES = re.compile(r"(?<![\w\])])\[(?:\w+:)?([^][]*+)\]")
_CALL = re.compile(r"\.(\w++)\s*+[(<]")
_PROJECT_USING = re.compile(r'<Using\s+Include="([\w.]+)"')


def outline(text: str, grammar: str) -> Outline:
    """Outline a C# file. A generic type's name ends in `<`, since `Result` and `Result<T>` are often in two files."""
    code = _DIRECTIVE.sub("", bare(text, grammar)).replace("global::", "").replace("@", "")
    usings = list(_USING.finditer(code))
    imports = once(
        ("global " if using["everywhere"] else "") + using["name"] + ("<" if using["arguments"] else "")
        for using in usings
    )
    declared = list(_declared(code, "", MAX_NESTING))
    body = _USING.sub(r"\g<arguments>", code)
    own = {name + generic for name, generic in _TYPE.findall(body)} | {using["alias"] for using in usings}
    uses = (use for use in _used(re.sub(rf"\bnamespace\s++{_DOTTED}", "", body)) if use.partition(".")[0] not in own)
    namespaces = (namespace for namespace, _ in declared)
    return Outline(imports, once(" ".join(pair) for pair in declared), names(uses), names(namespaces))


def _declared(code: str, namespace: str, depth: int) -> Iterator[tuple[str, str]]:
    for head, body in blocks(code):
        opened = _NAMESPACE.search(head)
        inner = f"{namespace}.{opened[1]}".lstrip(".") if opened else namespace
        if opened and opened[2]:
            namespace = inner
        yield from ((namespace, name + generic) for name, generic in _TYPE.findall(head))
        if opened and not opened[2] and depth:
            yield from _declared(body, inner, depth - 1)
        elif "static" in head:
            yield from ((namespace, f".{name}") for name in _EXTENSION.findall(body))


def _used(body: str) -> Iterator[str]:
    members = set(_MEMBER.findall(body))
    for match in _NAME.finditer(_MEMBER.sub(lambda member: member[0].removesuffix(member[1]) + "_", body)):
        name, after = match["name"], match["after"][-1:]
        # Properties are often named after types, so such a name counts only where nothing but a type can stand.
        surely_type = match["new"] or ("." not in name and (after.isidentifier() or after == ">"))
        maybe_type = name.partition(".")[0] not in members and ("." in name or after not in ("=", "("))
        if not name.islower() and (surely_type or maybe_type):
            yield name + match["generic"]
    for attributes in _ATTRIBUTES.findall(body):
        for name in re.findall(rf"(?:^|,)\s*+({_DOTTED})", attributes):
            yield from (name, f"{name}Attribute")
    yield from (f".{name}" for name in _CALL.findall(body) if name not in members)


async def resolver(outlines: Mapping[str, Outline], manifests: Manifests) -> Resolve:
    projects = await manifests.texts(manifests.named(r".*\.csproj"))
    usings = {parent(path): set(_PROJECT_USING.findall(text)) for path, text in projects.items()}
    return Namespaces(outlines, {"": set()} | usings).resolve


class Namespaces:
    def __init__(self, outlines: Mapping[str, Outline], global_usings: dict[str, set[str]]) -> None:
        self._global_usings = global_usings
        self._declared = Declarations()
        for path, outline in outlines.items():
            by_namespace: dict[str, list[str]] = {}
            for declaration in outline.declares:
                namespace, _, name = declaration.partition(" ")
                by_namespace.setdefault(namespace, []).append(name)
            for namespace, declared in by_namespace.items():
                self._declared.add(path, namespace, declared)
            everywhere = (using.removeprefix("global ") for using in outline.imports if using.startswith("global "))
            self._in_project(path).update(everywhere)

    def resolve(self, path: str, outline: Outline) -> Links:
        scopes = once([*(scope for namespace in outline.package.split() for scope in _outwards(namespace)), ""])
        uses = outline.uses.split()
        unclaimed = simple = {use if use.startswith(".") else use.partition(".")[0] for use in uses}
        references = {file for use in uses if "." in use[1:] for file in self._qualified(use, scopes, path)}
        for scope in scopes:
            references |= self._declared.used(scope, unclaimed, path)
            unclaimed = {name for name in unclaimed if name[0] == "." or not self._declared.find(scope, name, path)}
        for namespace in self._in_project(path):
            references |= self._declared.used(namespace, unclaimed, path)

        imports: set[str] = set()
        for using in outline.imports:
            name = using.removeprefix("global ")
            candidates = (f"{scope}.{name}".lstrip(".") for scope in reversed(scopes))
            if namespace := next((found for found in candidates if found in self._declared), ""):
                used = self._declared.used(namespace, simple if namespace in scopes else unclaimed, path)
                imports.update(used or self._declared.stand_ins(namespace, path))
            else:
                imports.update(self._qualified(name, scopes, path))
        return Links(imports, references)

    def _in_project(self, path: str) -> set[str]:
        return self._global_usings[enclosing(path, self._global_usings) or ""]

    def _qualified(self, name: str, scopes: list[str], importer: str) -> list[str]:
        """The files that a qualified name means. `A.B.C.D` is in the files of `C`, if `A.B` is a namespace."""
        for scope in scopes:
            for part in _outwards(name):
                namespace, _, last = f"{scope}.{part}".lstrip(".").rpartition(".")
                if files := self._declared.find(namespace, last, importer):
                    return files
        return []


def _outwards(name: str) -> Iterator[str]:
    while name:
        yield name
        name = name.rpartition(".")[0]
