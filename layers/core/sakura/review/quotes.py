"""Finds quoted code in a file, whatever became of its white space."""

import re
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

AROUND_LINES = 3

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


def _short_hash(lines: list[str]) -> str:
    return format(zlib.crc32("\n".join(lines).encode(errors="replace")) & 0xFFFF, "04x")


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

    def occurrences(self, quote: str, *, whole_lines: bool = False) -> Iterator[Span]:
        """Yield each place of the quote. With `whole_lines`, not those where it is only a part of its lines."""
        size = len(squeeze(quote))
        return (span for span in self._spans([quote]) if not whole_lines or self._size(span) == size)

    def around(self, span: Span) -> str:
        """Return short hashes of the lines above and below a span. Blank lines and white space do not count."""
        numbers = self._filled[0]
        return self._above(bisect_left(numbers, span.first)) + self._below(bisect_right(numbers, span.last))

    def gaps(self, around: str) -> list[Span]:
        """Return what stands now between lines with these hashes: an empty span where the two sides have met."""
        numbers, gaps = [0, *self._filled[0], max(self.lines, default=0) + 1], []
        ends = self._places_by_hash[1].get(around[4:], [])
        for start in self._places_by_hash[0].get(around[:4], []):
            end = next((end for end in ends if end >= start), min(start + 1, len(numbers) - 1))
            gaps.append(Span(numbers[start + 1], numbers[end]))
        return gaps

    @cached_property
    def _filled(self) -> tuple[list[int], list[str]]:
        """The numbers and the squeezed texts of the lines that are not blank."""
        filled = {number: squeezed for number, text in self.lines.items() if (squeezed := squeeze(text))}
        return list(filled), list(filled.values())

    @cached_property
    def _places_by_hash(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        """The places between filled lines, by the hash of what is above them, and by that of what is below."""
        above, below = dict[str, list[int]](), dict[str, list[int]]()
        for index in range(len(self._filled[0]) + 1):
            above.setdefault(self._above(index), []).append(index)
            below.setdefault(self._below(index), []).append(index)
        return above, below

    def _above(self, index: int) -> str:
        return _short_hash(self._filled[1][max(index - AROUND_LINES, 0) : index])

    def _below(self, index: int) -> str:
        return _short_hash(self._filled[1][index : index + AROUND_LINES])

    def _size(self, span: Span) -> int:
        first, last = bisect_left(self._numbers, span.first), bisect_left(self._numbers, span.last)
        return self._ends[last] - (self._ends[first - 1] if first else 0)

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
