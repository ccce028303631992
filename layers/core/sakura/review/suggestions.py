"""Fits a model's suggestion to the lines that it will replace, or turns it down."""

import ast
import json
import re
import textwrap
import tomllib
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath

from sakura.graph.stoppable import Overrun, stoppable
from sakura.graph.syntax import language_of, syntax_errors
from sakura.review.quotes import Source, Span, squeeze, unfenced
from sakura.text.secrets import is_masked

MAX_CODE = 6000
_CLOSER = re.compile(r"\W*|end|fi|done|esac|</\w+>")
_STRICT_PARSERS: dict[str, Callable[[str], object]] = {
    ".py": ast.parse,
    ".pyi": ast.parse,
    ".json": json.loads,
    ".toml": tomllib.loads,
}
"""Tree-sitter lets wrong indentation pass in Python, and has no TOML."""


def fitted(suggestion: str, path: str, source: Source, span: Span, quote: str) -> str | None:
    """The text to put in place of the span's lines, or None if none is safe. `quote` is what the model quoted."""
    old, new = source.text(span), suggestion.replace("\r\n", "\n")
    new = (unfenced(new) if unfenced(old) == old else new).strip("\n")
    if not new.strip() or len(new) > MAX_CODE or is_masked(old) or is_masked(new) or _is_fragment(new, old, quote):
        return None
    above = [text for number, text in source.lines.items() if number < span.first]
    below = [text for number, text in source.lines.items() if number > span.last]
    before = "\n".join([*above, old, *below, ""])
    # A repeated bracket may be meant. The reading that leaves as many open as the old lines goes first.
    readings = sorted(_readings(new, old, above, below), key=lambda text: _open_brackets(text) != _open_brackets(old))
    for text in readings:
        if text == old or (language_of(path) is None and _open_brackets(text) != _open_brackets(old)):
            break
        after = "\n".join([*above, text, *below, ""])
        if not _doubles_a_line(text, old, above, below) and still_parses(path, before, after):
            return text
    return None


def still_parses(path: str, before: str, after: str) -> bool:
    """Whether an edit leaves a file with no more syntax errors than it had. True for a language with no parser."""
    strict = _STRICT_PARSERS.get(PurePosixPath(path).suffix.lower())
    if strict and _accepts(strict, before):
        return _accepts(strict, after)
    if (language := language_of(path)) is None:
        return True
    try:
        errors = stoppable(syntax_errors, after, language)
        return not errors or errors <= stoppable(syntax_errors, before, language)
    except Overrun:
        return False


def _accepts(parser: Callable[[str], object], text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            parser(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _readings(new: str, old: str, above: Sequence[str], below: Sequence[str]) -> Iterator[str]:
    """The suggestion without the neighbouring lines that it repeats, and then with them."""
    lines, own = new.split("\n"), old.split("\n")
    for indent in dict.fromkeys(("", _indent_of(old), *map(_indent_of, above[-1:]))):
        shifted = [indent + line if line.strip() else line for line in lines]
        lead = 0 if shifted[0] == own[0] else _shared(above[-len(lines) :], shifted)
        tail = 0 if len(own) > 1 and shifted[-1] == own[-1] else _shared(shifted[lead:], below)
        if lead or tail:
            for end in dict.fromkeys((len(lines) - tail, len(lines))):
                if (text := "\n".join(shifted[lead:end])).strip():
                    yield text
            return
    if indented := _indented_like(old, new):
        yield indented


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    """How many lines that end the first also begin the second."""
    for count in range(min(len(first), len(second)), 0, -1):
        if all(one.rstrip() == other.rstrip() for one, other in zip(first[-count:], second, strict=False)):
            return count
    return 0


def _doubles_a_line(text: str, old: str, above: Sequence[str], below: Sequence[str]) -> bool:
    """Whether it begins or ends with its neighbour, however spaced. Closing brackets may well come twice in a row."""
    new, own = _filled(text.split("\n")), _filled(old.split("\n"))
    edges = ((new[0], _filled(above)[-1:]), (new[-1], _filled(below)[:1]))
    return any(line in beside and line not in own and not _CLOSER.fullmatch(line) for line, beside in edges)


def _filled(lines: Sequence[str]) -> list[str]:
    return [squeeze(line) for line in lines if line.strip()]


def _open_brackets(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


def _is_fragment(new: str, old: str, quote: str) -> bool:
    """It replaces only the quoted part of a line, so applying it would lose the rest."""
    before, found, after = squeeze(old).partition(squeeze(quote))
    rest = [part for part in (before, after) if part]
    unshaped = "\n" not in old + new and not new[0].isspace()
    return bool(found and rest) and unshaped and not any(part in squeeze(new) for part in rest)


def _indent_of(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]


def _indented_like(old: str, new: str) -> str | None:
    indent = _indent_of(old)
    if not indent or new[0].isspace():
        return new
    later = [line for line in new.split("\n")[1:] if line.strip()]
    if later and all(line.startswith(indent) for line in later):
        return None  # either every line lost its indent, or only the first did
    return textwrap.indent(new, indent)
