"""The functions, classes and constants that one file defines, in every language that has a parser."""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Literal, NamedTuple

from sakura.graph.code import blanked
from sakura.graph.syntax import language_of, parse, span

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_HEADER_LINES = 12

type DefinitionKind = Literal["function", "type", "value", "block"]


class _Kinds(NamedTuple):
    """A grammar's kinds of node."""

    function: str
    type: str = ""
    value: str = ""
    """Counts outside functions, and inside one if it holds a function."""
    block: str = ""
    """A function with no name, such as a callback or a test case."""


_SCRIPT = _Kinds(
    "function_declaration generator_function_declaration method_definition",
    "class_declaration",
    "variable_declarator pair assignment_expression",
    "arrow_function function_expression",
)
_TYPED = _SCRIPT._replace(
    function=f"{_SCRIPT.function} method_signature abstract_method_signature function_signature",
    type="class_declaration abstract_class_declaration interface_declaration type_alias_declaration enum_declaration",
    value=f"{_SCRIPT.value} public_field_definition",
)
_C = _Kinds(
    "function_definition preproc_function_def",
    "struct_specifier enum_specifier union_specifier type_definition",
    "preproc_def",
)
_KINDS = {
    "bash": _Kinds("function_definition"),
    "c": _C,
    "cpp": _C._replace(type=f"{_C.type} class_specifier alias_declaration"),
    "csharp": _Kinds(
        "method_declaration constructor_declaration local_function_statement property_declaration",
        "class_declaration struct_declaration interface_declaration enum_declaration record_declaration",
        "variable_declarator",
    ),
    "css": _Kinds("", block="rule_set"),
    "elixir": _Kinds("call", block="do_block"),
    "go": _Kinds(
        "function_declaration method_declaration method_elem", "type_spec", "const_spec var_spec", "func_literal"
    ),
    "haskell": _Kinds("function", "data_type class newtype type_synonym", "bind"),
    "java": _Kinds(
        "method_declaration constructor_declaration",
        "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration",
        "variable_declarator",
    ),
    "javascript": _SCRIPT._replace(value=f"{_SCRIPT.value} field_definition"),
    "kotlin": _Kinds(
        "function_declaration",
        "class_declaration object_declaration type_alias",
        "property_declaration",
        "lambda_literal",
    ),
    "lua": _Kinds("function_declaration", value="assignment_statement", block="function_definition"),
    "php": _Kinds(
        "function_definition method_declaration",
        "class_declaration interface_declaration trait_declaration enum_declaration",
        "const_element",
        "anonymous_function",
    ),
    "python": _Kinds("function_definition", "class_definition", "assignment"),
    "ruby": _Kinds("method singleton_method", "class module", "assignment", "do_block"),
    "rust": _Kinds(
        "function_item function_signature_item macro_definition",
        "struct_item enum_item trait_item impl_item type_item",
        "const_item static_item",
    ),
    "scala": _Kinds(
        "function_definition function_declaration",
        "class_definition object_definition trait_definition",
        "val_definition",
    ),
    "swift": _Kinds(
        "function_declaration init_declaration protocol_function_declaration",
        "class_declaration protocol_declaration typealias_declaration",
        "property_declaration",
    ),
    "tsx": _TYPED,
    "typescript": _TYPED,
}
_SCRIPTS = {".vue": "component", ".svelte": "component", ".es6": "javascript", ".gjs": "javascript", ".gts": "tsx"}
_FAMILIES = {"cpp": "c", "kotlin": "java", "scala": "java"}
_FAMILIES |= dict.fromkeys(("component", "tsx", "typescript"), "javascript")
_ONLY_WITH_FUNCTION = ("pair", "assignment_expression")
_NAMES = ("identifier", "simple_identifier", "type_identifier", "variable_declaration", "name")
_NAME = re.compile(r"([\w$]+[?!]?)=?[\"'`]?(?:<.*|:[^:].*)?$", re.DOTALL)
_ELIXIR = re.compile(r"def(?:p|macrop?|(module|protocol))?\s+(?:\w+\.)*(\w+[?!]?)")
_FUNCTION_VALUE = re.compile(
    r"(?:(?!function\b|async\b)[\w$.]+(?:<[^\n(]*>)?\(\s*+)*+(?:async\s*+)?(?:function\b|[\w$]+\s*=>|[(<][^;]*?=>)"
)
_MARKUP = re.compile(r"(?:\A|</script>).*?(?:<script\b[^<>]*+>|\Z)", re.DOTALL)
_DECORATOR = re.compile(r"\s*(?:@(?!@)[\w.]+(?:\(.*)?$|#\[)")


class Definition(NamedTuple):
    name: str
    """Empty for a block."""
    kind: DefinitionKind
    first: int
    """Its first line, counted from 1, with any decorators."""
    named: int
    """The line that holds its name."""
    opened: int
    """The last line of its signature."""
    last: int

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)


class Structure(NamedTuple):
    definitions: list[Definition]
    """Each before those that it holds."""
    code: list[str]
    """The file's lines, with comments and the insides of strings blanked out."""


def grammar_with_definitions(path: str) -> str | None:
    grammar = language_of(path) or _SCRIPTS.get(path[path.rfind(".") :].lower())
    return grammar if grammar in _KINDS or grammar == "component" else None


@lru_cache(maxsize=100_000)
def family_of(path: str) -> str | None:
    """Return a name that is the same for files whose code can call each other. None if there is no parser."""
    grammar = grammar_with_definitions(path)
    return grammar and _FAMILIES.get(grammar, grammar)


def structure_of(text: str, grammar: str) -> Structure:
    if grammar == "component":
        text, grammar = _MARKUP.sub(lambda markup: re.sub(r"[^\n]", " ", markup[0]), text), "typescript"
    root, lines = parse(text, grammar), text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    kinds: dict[str, DefinitionKind] = {}
    for kind in ("function", "type", "value", "block"):
        kinds |= dict.fromkeys(getattr(_KINDS[grammar], kind).split(), kind)

    definitions: list[Definition] = []
    function_end = 0
    for node in root.find_all(any=[{"kind": kind} for kind in kinds]):
        start, end = span(node)
        if not (found := _identify(node, kinds[node.kind()], grammar, is_local=start < function_end)):
            continue
        name, kind, named_at = found
        first, last = bisect_right(starts, start), bisect_right(starts, len(text[start:end].rstrip()) + start - 1)
        named = bisect_right(starts, named_at)
        if kind in ("function", "block"):
            function_end = max(function_end, end)
        is_body = bool(definitions) and (definitions[-1].named, definitions[-1].last) == (first, last)
        if kind == "block" and (first == last or is_body):
            continue
        while first > 1 and _DECORATOR.match(lines[first - 2]):
            first -= 1
        definitions.append(Definition(name, kind, first, named, _opened(lines, named, last), last))
    code = blanked(text, root, grammar)
    return Structure(definitions, [code[start : start + len(line)] for start, line in zip(starts, lines, strict=False)])


def _identify(
    node: "SgNode", kind: DefinitionKind, grammar: str, *, is_local: bool
) -> tuple[str, DefinitionKind, int] | None:
    """The node's name, what it defines and where its name stands. None if it defines nothing worth looking up."""
    if kind == "block":
        return "", kind, span(node)[0]
    if grammar == "elixir":  # its definitions are calls of macros
        found = _ELIXIR.match(node.text())
        return (found[2], "type" if found[1] else "function", span(node)[0]) if found else None
    if kind == "value":
        value = node.field("value") or node.field("right")
        if value and _FUNCTION_VALUE.match(value.text()[:1000]):
            kind = "function"
        elif is_local or node.kind() in _ONLY_WITH_FUNCTION:
            return None
    if node.kind().endswith("_specifier") and not node.field("body"):  # `struct point p;` only uses the type
        return None
    if (named := _name_node(node)) and (name := _NAME.search(named.text()[:200])):
        return name[1], kind, span(named)[0]
    return None


def _name_node(node: "SgNode") -> "SgNode | None":
    if named := node.field("name") or node.field("key") or node.field("left") or node.field("property"):
        return named
    if declarator := node.field("declarator"):  # C wraps a name in its pointers and parameters
        while inner := declarator.field("declarator") or _referred(declarator):
            declarator = inner
        return declarator
    return node.field("type") or next((child for child in node.named_children() if child.kind() in _NAMES), None)


def _referred(declarator: "SgNode") -> "SgNode | None":
    wraps = declarator.kind() in ("reference_declarator", "parenthesized_declarator")
    return next(iter(declarator.named_children()), None) if wraps else None


def _opened(lines: list[str], named: int, last: int) -> int:
    """The line on which the parentheses after a name close, or on which a body opens within them."""
    depth = 0
    for number in range(named, min(last, named + MAX_HEADER_LINES) + 1):
        line = lines[number - 1]
        depth += line.count("(") - line.count(")")
        if depth <= 0 or re.search(r"(?:\)|=>)\s*\{\s*$", line):
            return number
    return named
