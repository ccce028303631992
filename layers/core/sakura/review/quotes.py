"""Finds quoted code in a file, whatever became of its white space."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

_GUTTER = re.compile(r"^[^\S\n]*+(?:[-+]?\d+\s*[-+|:\t ]|[-+])", re.MULTILINE)
_FENCE = re.compile(r"\A\s*(`{3,}+|~{3,}+)[^\n`]*\n(?P<code>.*?)\n?(?<![ \t])[ \t]*+\1\s*\Z", re.DOTALL)
_ELISION = re.compile(r"^[^\S\n]*+(?:\.\.\.|…)\s*$", re.MULTILINE)


class Span(NamedTuple):
    first: int
    last: int

    def distance(self, line: int) -> int:
        return max(self.first - line, line - self.last, 0)

    def holds(self, other: "Span") -> bool:
        return self.first <= other.first and other.last <= self.last

    def overlaps(self, other: "Span") -> bool:
        return self.first <= other.last and other.first <= self.last


def squeeze(text: str) -> str:
    return "".join(text.split())


def unfenced(text: str) -> str:
    match = _FENCE.match(text)
    return match["code"] if match else text


class Source:
    """Numbered lines: a whole file, or the lines that a change removed from it."""

    def __init__(self, lines: Iterable[tuple[int, str]]) -> None:
        self.lines = dict(lines)
        squeezed = [squeeze(text) for text in self.lines.values()]
        self._numbers = list(self.lines)
        self._ends = list(accumulate(map(len, squeezed)))
        self._text = "".join(squeezed)

    def text(self, span: Span) -> str:
        return "\n".join(text for number, text in self.lines.items() if span.first <= number <= span.last)

    def occurrences(self, quote: str) -> Iterator[Span]:
        return self._spans([quote])

    def find_as_copied(self, quote: str, near: int) -> Span | None:
        """Find the quote nearest to a line, allowing for a copied gutter, added backticks or lines left as `...`."""
        bare = unfenced(quote)
        for variant in (quote, bare, _GUTTER.sub("", bare), bare.strip().strip("`")):
            for parts in ([variant], _ELISION.split(variant)):
                if span := min(self._spans(parts), key=lambda span: span.distance(near), default=None):
                    return span
        return None

    def _spans(self, parts: list[str]) -> Iterator[Span]:
        head, *rest = [part for part in map(squeeze, parts) if part] or [""]
        start = self._text.find(head) if head else -1
        while start >= 0:
            end = start + len(head)
            for part in rest:
                if (found := self._text.find(part, end)) < 0:
                    return
                end = found + len(part)
            yield Span(self._line_at(start), self._line_at(end - 1))
            start = self._text.find(head, start + 1)

    def _line_at(self, offset: int) -> int:
        return self._numbers[bisect_right(self._ends, offset)]
