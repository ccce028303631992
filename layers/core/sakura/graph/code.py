"""Source code with its prose blanked out.

The parser says what is a comment or a string, and patterns read what is left. Grammars lag behind their languages and
give up on macros, so a pattern finds the imports that a syntax tree would have lost inside an error.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sakura.graph.syntax import parse, span

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_SCRIPT = "comment string_fragment regex_pattern escape_sequence"
_C = "comment string_content char_literal"
_PROSE = {
    "bash": "comment string_content raw_string",
    "c": _C,
    "cpp": f"{_C} raw_string_content",
    "csharp": "comment string_content string_literal_content raw_string_content verbatim_string_literal"
    " character_literal escape_sequence preproc_arg",
    "css": "comment",
    "elixir": "comment quoted_content",
    "go": "comment interpreted_string_literal_content raw_string_literal_content rune_literal escape_sequence",
    "haskell": "comment haddock string",
    "java": "line_comment block_comment string_literal character_literal",
    "javascript": f"{_SCRIPT} jsx_text",
    "kotlin": "line_comment multiline_comment string_content character_literal",
    "lua": "comment string_content",
    "php": "comment string_content nowdoc_string escape_sequence",
    "python": "comment string_content",
    "ruby": "comment string_content heredoc_content",
    "rust": "line_comment block_comment string_content char_literal escape_sequence",
    "scala": "comment block_comment string",
    "swift": "comment multiline_comment line_str_text multi_line_str_text str_escaped_char raw_str_part"
    " raw_str_end_part regex_literal",
    "tsx": f"{_SCRIPT} jsx_text",
    "typescript": _SCRIPT,
}
_SPACE = re.compile(r"\s+")


def bare(text: str, language: str) -> str:
    """`text` with spaces for comments and for what strings hold. Every position stays the same."""
    return blanked(text, parse(text, language), language)


def blanked(text: str, root: "SgNode", language: str) -> str:
    """As `bare`, for a text that has been parsed already."""
    parts, done = [], 0
    for node in root.find_all(any=[{"kind": kind} for kind in _PROSE[language].split()]):
        start, stop = span(node)
        if start >= done:
            parts += [text[done:start], " " * (min(stop, len(text)) - start)]
            done = stop
    return "".join([*parts, text[done:]])


def written(text: str, match: re.Match[str], group: int | str) -> str:
    """What `text` has where a group matched its bare form: the way to read a string."""
    return text[match.start(group) : match.end(group)]


def tight(name: str) -> str:
    return _SPACE.sub("", name)


def blocks(code: str, brackets: str = "{}") -> Iterator[tuple[str, str]]:
    """Each outermost `{…}` of bare code: what stands before it, and what it holds. The last pair has what is left."""
    depth = start = opened = 0
    for bracket in re.finditer(f"[{re.escape(brackets)}]", code):
        if bracket[0] == brackets[0]:
            opened = opened if depth else bracket.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield code[start:opened], code[opened + 1 : bracket.start()]
                start = bracket.end()
    yield (code[start:opened], code[opened + 1 :]) if depth else (code[start:], "")


def outermost(code: str, brackets: str = "{}") -> str:
    """Bare code with every `{…}` emptied, which leaves the declarations at its top level."""
    return brackets.join(head for head, _ in blocks(code, brackets))
