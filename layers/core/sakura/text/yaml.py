"""YAML as people type it, within limits that keep a hostile file from costing time or memory."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import yaml

from sakura.errors import InputError

MAX_CHARS = 100_000
MAX_DEPTH = 20
MAX_VALUES = 20_000
"""Counted with every alias written out."""
MAX_KEY_CHARS = 200
MAX_REPAIRS = 100
"""Fewer in a text of over 10,000 characters, since each means parsing it again."""

_INDENT = re.compile(r"^[ \t\xa0\u3000]+")
_LOOSE_COLON = re.compile(r"^( *[A-Za-z_][\w.-]*) *(?:：|:[\xa0\u3000]) *", re.ASCII)
_BLOCK_START = re.compile(r"( *(?:- +)*)(?:[\w.-]+ *:[ \t]+|- +)[|>][-+\d]*\s*(?:#.*)?")
_TIGHT_COLON = re.compile(r"^( *[A-Za-z_][\w.-]*):(?=[^\s/])")
_VALUE = re.compile(r"( *(?:- +)?[\w.-]+ *:[ \t]+| *- +)(\S.*)")
_BARE_GLOB = re.compile(r'(?<=[\[,]) *([*!@][^,\[\]\s"]*)(?=\s*[,\]])')
_CLOSERS = {"[": "]", "{": "}", '"': '"', "'": "'"}


class TooComplex(InputError):
    """The YAML is past a limit, so no part of it is worth another try."""


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Build a mapping whose keys stay text (`on`, `4.1`). A section written twice keeps both halves."""
        self.flatten_mapping(node)
        mapping: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key, value = str(self.construct_scalar(key_node)), self.construct_object(value_node, deep=True)
            if len(key) > MAX_KEY_CHARS:
                raise TooComplex(f"it has a key of more than {MAX_KEY_CHARS} characters")
            earlier = mapping.get(key)
            mapping[key] = earlier | value if isinstance(earlier, dict) and isinstance(value, dict) else value
        return mapping

    def construct_number(self, node: yaml.ScalarNode) -> object:
        """Read a number as people mean it: `010` is ten, and `1:30` is no number at all."""
        digits = node.value.replace("_", "")
        return int(digits) if re.fullmatch(r"[-+]?\d{1,30}", digits) else node.value

    def construct_fraction(self, node: yaml.ScalarNode) -> object:
        """Leave `20.000` as text: whether it is twenty or twenty thousand depends on what it counts."""
        return node.value if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", node.value) else self.construct_yaml_float(node)

    def construct_date(self, node: yaml.ScalarNode) -> object:
        try:
            return self.construct_yaml_timestamp(node)
        except ValueError:
            return node.value


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_number)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_fraction)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_date)


def load_yaml(text: str, *, first_line: int = 1, is_section: Callable[[str], bool] = lambda _: False) -> object:
    """Parse YAML. Only if that fails are tabs, Chinese colons and missing quotes forgiven; an error names the line.

    `a:` above an indented `b:1` is valid, and makes `a` text. `is_section` says which dotted keys cannot be text.
    """
    if len(text) > MAX_CHARS:
        raise TooComplex(f"it is longer than {MAX_CHARS:,} characters")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    with suppress(yaml.YAMLError, UnicodeError):
        document = _load(text)
        if not _is_misread(document, "", is_section):
            return document
    lines = list(_respaced(text))
    repairs = MAX_REPAIRS * 10_000 // max(len(text), 10_000)
    for _ in range(repairs + 1):
        try:
            return _load("\n".join(lines))
        except yaml.MarkedYAMLError as error:
            suspects = [mark.line for mark in (error.context_mark, error.problem_mark) if mark]
            if not any(_repair(lines, number) for number in reversed(suspects)):
                number = suspects[-1] if "block" in (error.context or "") else suspects[0]
                raise InputError(f"line {number + first_line} is not valid YAML: {error.problem}") from None
        except (yaml.YAMLError, UnicodeError) as error:
            raise InputError(f"it is not valid YAML: {str(error).splitlines()[0]}") from None
    raise TooComplex(f"more than {repairs} of its lines are not valid YAML")


def _is_misread(value: object, name: str, is_section: Callable[[str], bool]) -> bool:
    """Say whether a mistyped `key: value` was taken for a key, or for text where only keys can stand."""
    if isinstance(value, dict):
        return any(
            _is_mistyped(key) or _is_misread(inner, f"{name}.{key}" if name else key, is_section)
            for key, inner in value.items()
        )
    return isinstance(value, str) and _is_mistyped(value) and (not name or is_section(name))


def _is_mistyped(text: str) -> bool:
    return text.startswith(("\xa0", "\u3000")) or bool(_LOOSE_COLON.match(text) or _TIGHT_COLON.match(text))


def _respaced(text: str) -> Iterator[str]:
    """Yield the lines with plain indents and colons. What a block of text holds stays as it is."""
    block: int | None = None  # the column of the key whose block is open
    for typed in text.split("\n"):
        line = _with_spaces(typed)
        if block is not None and not line[: block + 1].strip():
            yield line if typed[: block + 1].strip(" ") else typed
            continue
        line = _LOOSE_COLON.sub(r"\1: ", line)
        # An indented line may be part of a longer text, so it is repaired only if the parser stumbles on it.
        line = line if line.startswith(" ") else _TIGHT_COLON.sub(r"\1: ", line)
        block = len(start[1]) if (start := _BLOCK_START.fullmatch(line)) else None
        yield line


def _with_spaces(line: str) -> str:
    return _INDENT.sub(lambda indent: " " * len(indent[0].expandtabs(4)), line)


def _load(text: str) -> object:
    _check_limits(text)
    return yaml.load(text, _Loader)


def _check_limits(text: str) -> None:
    """Raise TooComplex past a limit. It reads the parser's events, since building the values is the costly part."""
    values = 0
    unfinished: list[tuple[str | None, int]] = []
    anchored: dict[str | None, tuple[int, int]] = {}
    deepest = 0
    for event in yaml.parse(text, _Loader):
        size, depth = 1, 0
        if isinstance(event, yaml.NodeEvent) and getattr(event, "tag", None):
            # A tag is far more often a `!pattern` than a type.
            mark: Any = event.start_mark
            raise yaml.MarkedYAMLError(problem="put quotes around a value that starts with !", problem_mark=mark)
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = unfinished.pop()
            anchored[anchor] = values - before, deepest - len(unfinished)
        elif isinstance(event, yaml.ScalarEvent) and event.anchor:
            anchored[event.anchor] = 1 + len(event.value) // 10, 0
        elif isinstance(event, yaml.AliasEvent):
            size, depth = anchored.get(event.anchor, (1, 0))
        values, deepest = values + size, max(deepest, len(unfinished) + depth)
        if deepest > MAX_DEPTH:
            raise TooComplex(f"it is nested more than {MAX_DEPTH} levels deep")
        if values > MAX_VALUES:
            raise TooComplex(f"it holds more than {MAX_VALUES:,} values, counting those that aliases repeat")


def _repair(lines: list[str], number: int) -> bool:
    """Add the space or the quotes that a line lacks, and say whether there were any to add."""
    if number >= len(lines):
        return False
    line = lines[number]
    if _with_spaces(line) != line:
        lines[number] = _with_spaces(line)
    elif parts := _VALUE.fullmatch(line.rstrip()):
        lines[number] = parts[1] + _quoted(parts[2])
    else:
        lines[number] = _TIGHT_COLON.sub(r"\1: ", line)
    return lines[number].rstrip() != line.rstrip()


def _quoted(value: str) -> str:
    bare = value.partition(" #")[0].rstrip()
    if closer := _CLOSERS.get(value[0]):
        if value[0] == "[" and bare.endswith("]"):
            return _BARE_GLOB.sub(lambda glob: json.dumps(glob[1], ensure_ascii=False), value)
        # Left open, or closed and still wrong: quoting would hide the mistake.
        if closer not in bare[1:] or bare.endswith(closer) or value.endswith(closer):
            return value
    elif not (bare[0] in "*!@`%" or ": " in bare or bare.endswith(":")):
        return value
    return json.dumps(bare, ensure_ascii=False)
