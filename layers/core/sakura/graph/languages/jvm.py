"""Java and Kotlin, which share packages. A file is found by what it declares, wherever it lies."""

import re
from collections.abc import Iterator, Mapping

from sakura.graph.code import bare, outermost, tight
from sakura.graph.declarations import Declarations
from sakura.graph.manifests import Manifests
from sakura.graph.outline import Links, Outline, Resolve, names, once
from sakura.graph.paths import Endings, name_of

_DOTTED = r"[\w$]++(?:\s*+\.\s*+[\w$]++)*+"
_PACKAGE = re.compile(rf"(?<![\w.$])package\s++({_DOTTED})")
_IMPORT = re.compile(rf"(?<![\w.$])import\s++(?:static\s++)?({_DOTTED}(?:\s*+\.\s*+\*)?)(?: +as +(\w+))?")
_TYPE = re.compile(r"(?<![\w.:$])(?:class|interface|enum(?! +class)|record|object|typealias)\s++([\w$]+)")
_TYPE_ARGUMENTS = r"<[^(){}=\n]{0,200}>"
_CALLABLE = re.compile(
    rf"\b(?:fun|va[lr])\s++(?!interface\b)(?:{_TYPE_ARGUMENTS}\s++)?"
    rf"(?P<receiver>(?:[\w.]+(?:{_TYPE_ARGUMENTS})?|\(\))\??\.)?(?P<name>\w+)"
)
_PRIVATE = re.compile(r"\bprivate\b(?: +(?!class|fun|va[lr]|object|interface|typealias)[a-z]+){0,4} +\w+")
_LOCAL = re.compile(r"\b(\w++) *+(?::(?!:)|->|=(?!=)| in )")
_QUALIFIED_TYPE = re.compile(r"(?<![\w.$])(?:[a-z_]\w*+\.)*+[A-Z][\w$]*")
_WORD = re.compile(r"(\.?)\b([^\W\d]\w*)")
_FACADE = re.compile(r'^@file:\s*JvmName\("(\w+)"\)', re.MULTILINE)


def outline(text: str, grammar: str) -> Outline:
    code = bare(text, grammar).replace("`", "")
    package, imports = _PACKAGE.search(code), _IMPORT.findall(code)
    body = _IMPORT.sub("", _PACKAGE.sub("", code, count=1))
    top = _PRIVATE.sub("", outermost(outermost(body), "()"))
    declares, uses = _TYPE.findall(top), set(_QUALIFIED_TYPE.findall(body))
    own = {*_TYPE.findall(body), *(alias or tight(name).rpartition(".")[2] for name, alias in imports)}
    if grammar == "kotlin":
        declares += [f".{name}" if receiver else name for receiver, name in _CALLABLE.findall(top)]
        declares += _FACADE.findall(text)
        own.update(name for _, name in _CALLABLE.findall(body))
        own.update(name for name in _LOCAL.findall(body) if name[0].islower())
        # An extension is called with a dot, or without one where its receiver is `this`.
        for dot, word in set(_WORD.findall(body)):
            if word not in own:
                uses.update([f".{word}"] if dot else [word, f".{word}"])
    return Outline(
        once(tight(name) for name, _ in imports),
        once(declares),
        names(uses - own),
        tight(package[1]) if package else "",
    )


async def resolver(outlines: Mapping[str, Outline], manifests: Manifests) -> Resolve:
    return ClassPath(outlines).resolve


class ClassPath:
    def __init__(self, outlines: Mapping[str, Outline]) -> None:
        self._declared = Declarations()
        self._unread = Endings(path for path, outline in outlines.items() if outline == Outline())
        for path, outline in outlines.items():
            if outline == Outline():
                continue  # its package is not known
            stem, _, suffix = name_of(path).rpartition(".")
            # Java sees a Kotlin file's functions as a class named after the file.
            self._declared.add(path, outline.package, [*outline.declares, f"{stem}Kt" if suffix == "kt" else stem])

    def resolve(self, path: str, outline: Outline) -> Links:
        uses = set(outline.uses.split())
        imports: set[str] = set()
        for imported in outline.imports:
            package = imported.removesuffix(".*")
            if package != imported and package in self._declared:
                imports.update(self._declared.used(package, uses, path) or self._declared.stand_ins(package, path))
            else:
                imports.update(self._find(package, path))
        qualified = (file for use in uses if "." in use[1:] for file in self._find(use, path))
        return Links(imports, [*self._declared.used(outline.package, uses, path), *qualified])

    def _find(self, name: str, importer: str) -> list[str]:
        return next(filter(None, self._candidates(name, importer)), [])

    def _candidates(self, name: str, importer: str) -> Iterator[list[str]]:
        """Yield the files that a name may mean, by ever shorter prefixes: `a.b.C.D.e` is in the file of `a.b.C`."""
        while "." in name:
            package, _, last = name.rpartition(".")
            yield self._declared.find(package, last, importer) + self._declared.find(package, f".{last}", importer)
            for suffix in (".java", ".kt"):
                yield self._unread.nearest(name.replace(".", "/") + suffix, importer)[:1]
            name = package
