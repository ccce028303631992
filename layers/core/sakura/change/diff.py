"""One file's diff, as values."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from sakura.records import Record


class Line(NamedTuple):
    sign: Literal["+", "-", " "]
    old: int | None
    new: int | None
    text: str


class Hunk(Record):
    heading: str = ""
    """What git prints after the second `@@`: usually the enclosing function."""
    lines: tuple[Line, ...]


class AddedSecret(Record):
    line: int
    kind: str
    mask: str
    allowed: bool = False
    """A comment asks that it not be reported."""


class Moved(Record):
    """A package whose versions in a lock file changed."""

    name: str
    old: str
    new: str
    note: str = ""
    """What makes it stand out, as in `major` or `removed`."""

    @property
    def row(self) -> str:
        return " ".join(f"{self.name} | {self.old or '-'} | {self.new or '-'} | {self.note}".split())


class FileDiff(Record):
    path: str
    status: Literal["added", "modified", "deleted", "renamed"]
    old_path: str | None = None
    old_blob: str = ""
    """The id of the file's content in the base."""
    hunks: tuple[Hunk, ...] = ()
    moved: tuple[Moved, ...] = ()
    """What is read of a lock file, in place of hunks."""
    anchorable: bool = True
    """False when we computed the hunks ourselves, so that GitHub may not accept a comment on them."""
    skipped: str | None = None
    """Why a rule sets the file aside."""
    unread: str | None = None
    """Why its diff could not be had, although it should be read."""
    filter: str | None = None
    """The git filter that closes the file."""
    secrets: tuple[AddedSecret, ...] = ()
    """The credentials on its added lines, even if it is skipped. The hunks hold only their masks."""
    unscanned: bool = False
    """It is too large to be scanned for them."""

    @property
    def lines(self) -> Iterator[Line]:
        return (line for hunk in self.hunks for line in hunk.lines)

    @property
    def added(self) -> int:
        return sum(line.sign == "+" for line in self.lines)

    @property
    def removed(self) -> int:
        return sum(line.sign == "-" for line in self.lines)

    @property
    def added_lines(self) -> set[int]:
        """The numbers of the added lines, in the new file."""
        return {line.new for line in self.lines if line.sign == "+" and line.new}
