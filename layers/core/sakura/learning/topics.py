"""What a closed pull request may teach: each thing that maintainers talked about, with the code in question."""

from difflib import SequenceMatcher
from typing import Self

from sakura.records import Record
from sakura.records.review import Finding
from sakura.review.threads.outcomes import Remark, fingerprint
from sakura.text.lines import lines_of, shorten

NEAR_LINES = 5
"""An edit this close to a comment is taken for its result."""
_SHOWN_LINES, _SHOWN_COLUMNS = 40, 200


class Fix(Record):
    """How a file changed after it was criticised."""

    path: str
    before: str
    after: str
    criticised: frozenset[int]
    """Lines of `before`."""
    mended: frozenset[int]
    """The lines of `after` that took their place."""
    diff: str

    @classmethod
    def near(cls, path: str, before: str, after: str, line: int | None) -> Self | None:
        """The edits around a line of `before` (None: anywhere), if there are any. White space does not count."""
        old, new = lines_of(before), lines_of(after)
        was, became = (["".join(text.split()) for text in side] for side in (old, new))
        criticised, mended, rows = set[int](), set[int](), list[str]()
        for kind, start, stop, new_start, new_stop in SequenceMatcher(None, was, became).get_opcodes():
            if kind == "equal":
                if line and start < line <= stop:
                    criticised.add(line)
                    mended.add(line - start + new_start)
            elif line is None or start - NEAR_LINES < line <= stop + NEAR_LINES:
                criticised.update(range(start + 1, stop + 1))
                mended.update(range(new_start + 1, new_stop + 1))
                rows += [f"@@ line {start + 1}", *_rows(" ", old[max(start - 2, 0) : start])]
                rows += [*_rows("-", old[start:stop]), *_rows("+", new[new_start:new_stop])]
        if not rows:
            return None
        diff = "\n".join(rows[: 3 * _SHOWN_LINES])
        return cls(path=path, before=before, after=after, criticised=criticised, mended=mended, diff=diff)


def _rows(sign: str, lines: list[str]) -> list[str]:
    return [sign + shorten(text, _SHOWN_COLUMNS) for text in lines[:_SHOWN_LINES]]


class Topic(Record):
    remarks: tuple[Remark, ...]

    @property
    def key(self) -> str:
        return fingerprint(self.remarks)

    @property
    def urls(self) -> list[str]:
        return [remark.url for remark in self.remarks]


class Correction(Topic):
    """A reviewer pointed out what Sakura had not, and the code changed."""

    commit: str
    line: int | None
    """In the first fix's file at that commit. None for a review's body."""
    code: str = ""
    """The end of the hunk that the comment is on."""
    fixes: tuple[Fix, ...]


class Dispute(Topic):
    """Maintainers replied to a finding, and it was not simply fixed."""

    finding: Finding
    dismissed: bool
    """As far as is known before a model reads the replies."""
    thumbed_down: bool
    in_earnest: bool
    """No sign of a joke, a question or agreement."""

    @property
    def exemption(self) -> str:
        """Why its dismissal may not become an entry, if it may not."""
        if self.finding.memory:
            return f"it rests on the entry {self.finding.memory[0]}, whose confidence a dismissal lowers instead"
        return "a critical finding is never withheld" if self.finding.severity == "critical" else ""
