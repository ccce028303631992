"""PHP: `use` by Composer's PSR-4 and PSR-0 rules or else by declaration, and `require` and `include` by path."""

import re
from collections.abc import Iterator, Mapping

from sakura.graph.code import bare, blocks, outermost
from sakura.graph.declarations import Declarations
from sakura.graph.manifests import Manifests, strings, table
from sakura.graph.outline import Links, Outline, Resolve, names, once
from sakura.graph.paths import Endings, ancestors, first, join, parent

_OPEN = re.compile(r"<\?(?:php\b|=|(?=\s))", re.IGNORECASE)
_CLOSE_OR_PROSE = re.compile(
    r"""\?>|'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|/\*.*?(?:\*/|\Z)|(?://|\#(?!\[))[^\n]*?(?=\?>|\n|\Z)
    |<<<[ \t]*+["']?(\w+).*?(?:\n[ \t]*+\1\b|\Z)""",
    re.DOTALL | re.VERBOSE,
)
_START = r"(?<![\w$>:\\])"
_NAMESPACE = re.compile(rf"{_START}namespace(?:\s++([\w\\]++)\s*+[;{{]|\s*+\{{)", re.IGNORECASE)
_USE = re.compile(rf"{_START}use\s++(?!\()([\w\\\s,]++)(?:\{{([\w\\\s,]*+)\}})?\s*+;?", re.IGNORECASE)
_CLAUSE = re.compile(r"\s*+(?:(function|const)\s++)?([\w\\]++)(?:\s++as\s++(\w++))?", re.IGNORECASE)
_TYPE = re.compile(rf"{_START}(?:class|interface|trait|enum)\s++(?!extends\b|implements\b)(\w+)", re.IGNORECASE)
_FUNCTION = re.compile(rf"{_START}(?:function\s++&?(\w++)\s*+\(|const\s++(\w++)\s*+=)")
_NAME = re.compile(
    r"(?<![\w$\\])(?<!->)(?<!::)(?:(?P<keyword>new|function|const|case)\s++&?)?"
    r"(?P<name>\\?[^\W\d][\w\\]*+)(?P<after>\s*+(?:\(|::?))?"
)
_INCLUDE = re.compile(rf"{_START}(?:require|include)(?:_once)?\b([^;]{{1,500}})", re.IGNORECASE)
_PIECE = re.compile(r"""["']([^"']*)["']""")


def outline(text: str, grammar: str) -> Outline:
    """Outline a PHP file. Names are in full; a function's or constant's ends in `()`; a path follows a space."""
    text = _without_html(text)
    code = bare(text, grammar)
    imports = [f" {path}" for match in _INCLUDE.finditer(code) if (path := _path(text[slice(*match.span(1))]))]
    declares: list[str] = []
    uses: list[str] = []
    sections = ["", *_NAMESPACE.split(code)]
    for namespace, section in zip(sections[::2], sections[1::2], strict=True):
        prefix = f"{namespace}\\" if namespace else ""
        aliases = dict(_aliases(section))
        imports += aliases.values()
        declares += [prefix + name for name in _TYPE.findall(section)]
        declares += [f"{prefix}{function or constant}()" for function, constant in _functions(section)]
        uses += _used(section, prefix, aliases)
    return Outline(once(imports), once(declares), names(set(uses).difference(imports, declares)))


def _without_html(text: str) -> str:
    """Keep what stands between `<?php` and `?>`, which is all that the grammar knows."""
    parts, position = [], 0
    while opening := _OPEN.search(text, position):
        closings = (found.start() for found in _CLOSE_OR_PROSE.finditer(text, opening.end()) if found[0] == "?>")
        position = next(closings, len(text))
        parts.append(text[opening.end() : position])
    return "\n;".join(parts)


def _aliases(section: str) -> Iterator[tuple[str, str]]:
    """Yield each alias that a top-level `use` makes, with its full name. Inside a class, `use` takes a trait."""
    top = "".join(f"{head}{{{body if head.rstrip().endswith('\\') else ''}}}" for head, body in blocks(section))
    for start, group in _USE.findall(top):
        shared = _CLAUSE.match(start)
        for clause in filter(None, map(_CLAUSE.match, (group or start).split(","))):
            name = ((shared[2] if group and shared else "") + clause[2]).lstrip("\\")
            mark = "()" if clause[1] or (shared and shared[1]) else ""
            yield (clause[3] or name.rpartition("\\")[2]).lower() + mark, name + mark


def _functions(section: str) -> Iterator[tuple[str, str]]:
    """Yield the functions declared at the top level, or inside `if (!function_exists(…))`."""
    for head, body in blocks(section):
        yield from _FUNCTION.findall(head + (outermost(body) if "function_exists" in head else ""))


def _used(section: str, prefix: str, aliases: Mapping[str, str]) -> Iterator[str]:
    first_block = section.find("{")
    body = _USE.sub("", section[: max(first_block, 0)]) + section[max(first_block, 0) :]
    for keyword, name, after in set(_NAME.findall(body)):
        is_call = after.endswith("(") and keyword != "new"
        if keyword in ("function", "const") or (keyword == "case" and not after.endswith("::")):
            continue
        start, separator, rest = name.partition("\\")
        if not start:
            full = rest
        elif start.lower() in aliases and (separator or not is_call):
            full = aliases[start.lower()] + separator + rest
        else:
            full = prefix + name.removeprefix("namespace\\")
        if is_call:
            yield from (f"{full}()", f"{name}()")
        if not name.islower():  # an attribute looks like a call
            yield full


def _path(expression: str) -> str | None:
    """The path that an include names: `./…` from the file's own folder, or `*…` after an unknown start."""
    start = re.split(r"""["']""", expression, maxsplit=1)[0]
    path = "".join(_PIECE.findall(expression))
    if "$" in path or "$" in _PIECE.sub("", expression[len(start) :]) or not path:
        return None
    if "__DIR__" in start or "__FILE__" in start:
        levels = sum(int(count) - 1 for count in re.findall(r",\s*(\d)\b", start))
        if "__FILE__" in start:
            levels -= 1  # the first `dirname` only reaches the file's own folder
        return "./" + "../" * (start.count("dirname") + levels) + path.lstrip("/")
    return "*" + path.lstrip("/") if start.strip("( \t\n") else path


async def resolver(outlines: Mapping[str, Outline], manifests: Manifests) -> Resolve:
    roots: dict[str, list[str]] = {}
    for path, composer in (await manifests.tables(manifests.named(r"composer\.json"))).items():
        for section in ("autoload", "autoload-dev"):
            for standard in ("psr-4", "psr-0"):
                for prefix, folders in table(composer, section, standard).items():
                    namespace = prefix.replace("\\", "/").strip("/")
                    below = namespace if standard == "psr-0" else ""
                    roots.setdefault(namespace, []).extend(join(parent(path), root, below) for root in strings(folders))
    return Autoloader(outlines, roots).resolve


class Autoloader:
    def __init__(self, outlines: Mapping[str, Outline], roots: Mapping[str, list[str]]) -> None:
        self._files = outlines
        self._roots = roots
        self._endings = Endings(outlines)
        self._declared = Declarations()
        for path, outline in outlines.items():
            self._declared.add(path, "", map(str.lower, outline.declares))

    def resolve(self, path: str, outline: Outline) -> Links:
        imports = (
            self._included(name[1:], path) if name.startswith(" ") else self._find(name, path)
            for name in outline.imports
        )
        return Links(imports, (self._find(name, path) for name in outline.uses.split()))

    def _find(self, name: str, importer: str) -> str | None:
        """The file of a name. Declarations serve class maps and functions, and decide where projects share one."""
        declaring = self._declared.find("", name.lower(), importer)
        path = name.replace("\\", "/")
        mapped = (
            join(root, path[len(prefix) :].lstrip("/")) + ".php"
            for prefix in ancestors(path)
            for root in self._roots.get(prefix, ())
        )
        return first(mapped, declaring or self._files) or next(iter(declaring), None)

    def _included(self, name: str, importer: str) -> str | None:
        if name.startswith("."):
            return first([join(parent(importer), name)], self._files)
        name = name.removeprefix("*")
        found = first((join(folder, name) for folder in ancestors(importer)), self._files)
        elsewhere = self._endings.nearest(name, importer)
        return found or (elsewhere[0] if len(elsewhere) == 1 else None)
