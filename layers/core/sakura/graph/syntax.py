"""Wraps the parser. ast-grep panics on a language that it lacks, so names are checked here."""

import re
from typing import TYPE_CHECKING

from sakura.errors import InputError
from sakura.graph.paths import name_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_UNCLOSED = 200

_LONG_STRETCH = re.compile(r"<[^>]{400,}")
_LONE_ANGLE = re.compile(r"<(?<!<<)(?![<=])")
_SUFFIXES = {
    "bash": "sh bash",
    "c": "c",
    "cpp": "cc cpp cxx c++ cu cuh h hh hpp hxx h++ inc inl ipp tcc tpp",
    "csharp": "cs",
    "css": "css",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "html": "html htm",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "json": "json",
    "kotlin": "kt kts",
    "lua": "lua",
    "php": "php phtml",
    "python": "py pyi pyw",
    "ruby": "rb rake gemspec ru",
    "rust": "rs",
    "scala": "scala sc",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "ts mts cts",
    "yaml": "yml yaml",
}
_BY_SUFFIX = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_BY_NAME = {"Gemfile": "ruby", "Rakefile": "ruby"}
_SPELLINGS = _BY_SUFFIX | {"c#": "csharp", "golang": "go"} | {language: language for language in _SUFFIXES}


def language_of(path: str) -> str | None:
    name = name_of(path)
    stem, _, suffix = name.rpartition(".")
    return _BY_SUFFIX.get(suffix.lower()) if stem else _BY_NAME.get(name)


def language_named(name: str) -> str:
    """The parser's name for what a person calls `Python`, `ts` or `C++`."""
    if language := _SPELLINGS.get(name.strip().lower()):
        return language
    raise InputError(f"there is no parser for the language {name!r}; choose one of {', '.join(_SUFFIXES)}")


def parse(text: str, language: str) -> "SgNode":
    """The root of the syntax tree. A syntax error becomes a node of it; an unknown language is an InputError."""
    from ast_grep_py import SgRoot

    return SgRoot(_cheap_to_parse(text), language_named(language)).root()


def _cheap_to_parse(text: str) -> str:
    """Neutralise thousands of unclosed `<` or `/*`, which take quadratic time and memory. Positions do not change."""

    def flatten(stretch: re.Match[str]) -> str:
        flat, count = _LONE_ANGLE.subn("+", stretch[0])
        return flat if count > MAX_UNCLOSED else stretch[0]

    closer = "\n*/" if text.count("/*", text.rfind("*/") + 1) > MAX_UNCLOSED else ""
    return _LONG_STRETCH.sub(flatten, text) + closer


def syntax_errors(text: str, language: str) -> int:
    """Count the places that the parser cannot read, or where it has to supply a missing token."""
    count, nodes = 0, [parse(text, language)]
    while nodes:
        children = nodes.pop().children()
        count += sum(child.kind() == "ERROR" or (child.is_leaf() and not child.text()) for child in children)
        nodes += children
    return count


def span(node: "SgNode") -> tuple[int, int]:
    """Where a node starts and ends, in characters. `node.range()` counts columns, which is slow on long lines."""
    edit = node.replace("")
    return edit.start_pos, edit.end_pos
