"""Finds the edits that answer a reviewer's comment, in whatever file they were made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple, Self

from sakura.records import Record
from sakura.search.terms import terms_of
from sakura.text.lines import lines_of, shorten

NEAR_LINES = 5
"""Edits this close are shown with one that rewrote the line of the comment."""
MOST_FILES = 5
_SHOWN_LINES, _SHOWN_COLUMNS = 40, 200
_TELLS_NOTHING = frozenset(
    terms_of(
        "all also any but here just like need not one please there use would const def else false func function import "
        "let new nil none null return self true var"
    )
)


class Fix(Record):
    """How a file changed after a comment."""

    path: str
    before: str
    after: str
    criticised: frozenset[int]
    """Lines of `before`."""
    mended: frozenset[int]
    """The lines of `after` that took their place."""
    diff: str


class LineEdit(NamedTuple):
    """A run of lines that was replaced, by their indexes."""

    old: range
    new: range
    terms: frozenset[str]
    """The words that came or went."""

    def touches(self, line: int) -> bool:
        """Whether it rewrites the line, or inserts right above or below it."""
        return line - 1 in self.old if self.old else self.old.start in (line - 1, line)

    def is_near(self, line: int) -> bool:
        return self.old.start - NEAR_LINES < line <= self.old.stop + NEAR_LINES


@dataclass(frozen=True)
class EditedFile:
    path: str
    before: str
    after: str
    edits: tuple[LineEdit, ...]

    @classmethod
    def of(cls, path: str, before: str, after: str) -> Self:
        """Compare two versions of a file. White space does not count."""
        old, new = lines_of(before), lines_of(after)
        was, became = (["".join(text.split()) for text in side] for side in (old, new))
        edits = [
            LineEdit(range(start, stop), range(first, last), _terms(*old[start:stop]) ^ _terms(*new[first:last]))
            for kind, start, stop, first, last in SequenceMatcher(None, was, became).get_opcodes()
            if kind != "equal"
        ]
        return cls(path, before, after, tuple(edits))

    def fix(self, edits: Sequence[LineEdit], line: int | None = None) -> Fix:
        """Make a fix of these edits. `line` counts as criticised though they leave it as it was."""
        criticised = {index + 1 for edit in edits for index in edit.old}
        mended = {index + 1 for edit in edits for index in edit.new}
        if line and not any(line - 1 in edit.old for edit in self.edits):
            criticised.add(line)
            mended.add(line + sum(len(edit.new) - len(edit.old) for edit in self.edits if edit.old.stop < line))
        diff = "\n".join(list(self._rows(edits))[: 3 * _SHOWN_LINES])
        return Fix(
            path=self.path, before=self.before, after=self.after, criticised=criticised, mended=mended, diff=diff
        )

    def _rows(self, edits: Sequence[LineEdit]) -> Iterator[str]:
        old, new = lines_of(self.before), lines_of(self.after)
        for edit in edits:
            yield f"@@ line {edit.old.start + 1}"
            above = range(max(edit.old.start - 2, 0), edit.old.start)
            for sign, lines, indexes in ((" ", old, above), ("-", old, edit.old), ("+", new, edit.new)):
                yield from (sign + shorten(lines[index], _SHOWN_COLUMNS) for index in indexes[:_SHOWN_LINES])


def find_fixes(files: Sequence[EditedFile], said: str, path: str = "", line: int | None = None) -> tuple[Fix, ...]:
    """Return what may answer the words `said` on a line of `path`, the likeliest first. A review's body has neither.

    In that file, an edit counts if it is on the line, or shares a word with the comment or the line. If the line was
    left alone, the answer may lie in any other file, and the model is left to judge those.
    """
    own = next((file for file in files if file.path == path), None)
    clues, fixes, direct = _terms(said), [], False
    if own:
        clues |= _terms(*lines_of(own.before)[line - 1 : line]) if line else frozenset()
        direct = line is None or any(edit.touches(line) for edit in own.edits)
        edits = [edit for edit in own.edits if line is None or edit.terms & clues or (direct and edit.is_near(line))]
        if edits:
            fixes.append(own.fix(sorted(edits, key=lambda edit: abs(edit.old.start - (line or 0))), line))

    def shared(file: EditedFile) -> int:
        return len(clues & _terms(file.path).union(*(edit.terms for edit in file.edits)))

    for file in sorted((file for file in files if file is not own and file.edits), key=shared, reverse=True):
        if len(fixes) < MOST_FILES and (shared(file) or not direct):
            fixes.append(file.fix(sorted(file.edits, key=lambda edit: not edit.terms & clues)))
    return tuple(fixes)


def _terms(*texts: str) -> frozenset[str]:
    """Return the words that can tie an edit to a comment. Chinese goes in pairs of characters."""
    terms = (term for term in terms_of("\n".join(texts)) if len(term) >= (3 if term.isascii() else 2))
    return frozenset(terms) - _TELLS_NOTHING
