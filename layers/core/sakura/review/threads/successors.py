"""Looks for the code that took the place of a finding's quote, so that a model can judge it."""

import difflib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from sakura.change.diff import FileDiff
from sakura.ports.files import Snapshot
from sakura.records.review import Finding
from sakura.review.fingerprints import was_read
from sakura.review.ground import Sides
from sakura.review.quotes import squeeze

ALIKE = 0.6
MOST_COMPARED_LINES, MOST_COLUMNS = 300, 200

LinePlace = tuple[str, int]


@dataclass(frozen=True)
class Successors:
    head: Snapshot
    diffs: Mapping[str, FileDiff]
    changed: Mapping[str, FileDiff]
    """The diffs that are not as they were at the last run."""
    files: Mapping[str, Sides]
    read: Collection[str]
    """The fingerprints of the last run."""

    def of(self, finding: Finding, around: str) -> LinePlace | None:
        """Return where to look for the finding's fault. None if its code is plainly deleted, or mended as suggested."""
        sides, here = self.files.get(finding.path), (finding.path, finding.line)
        if finding.deleted:
            restored = sides is None or any(sides.kept.occurrences(finding.quote, whole_lines=True))
            return None if restored else here
        if sides is None or finding.path not in self.head.files:
            return self._alike(finding) or self._in_a_new_file()
        gaps = sides.kept.gaps(around)
        filled = [gap for gap in gaps if gap.first <= gap.last]
        gap = min(filled, key=lambda gap: gap.distance(finding.line), default=None)
        if gap and finding.suggestion and finding.suggestion.strip() == sides.kept.text(gap).strip():
            return None
        if finding.path not in self.diffs and was_read(finding.path, self.read):
            return self._alike(finding)  # the change to its file was taken back
        if gaps:
            return (finding.path, gap.first) if gap else self._alike(finding)
        return self._alike(finding) or (finding.path, max(min(finding.line, len(sides.kept.lines)), 1))

    def anywhere(self, finding: Finding) -> LinePlace | None:
        """Return where to look for a fault that has outlived its quote. None if the change holds no code for it."""
        sides = self.files.get(finding.path)
        if sides and finding.path in self.diffs and (finding.deleted or sides.kept.lines):
            return finding.path, max(min(finding.line, len(sides.kept.lines)), 1)
        return self._alike(finding) or next(reversed(self._added.values()), None)

    @cached_property
    def _added(self) -> dict[str, LinePlace]:
        """Each line that the change adds, with its place: in a file that has just changed, if it is in one."""
        diffs = [*self.diffs.values(), *self.changed.values()]
        return {_key(ln.text): (diff.path, ln.new or 0) for diff in diffs for ln in diff.lines if ln.sign == "+"}

    @cached_property
    def _trigrams(self) -> dict[str, set[str]]:
        return {text: _trigrams(text) for text in self._added}

    def _alike(self, finding: Finding) -> LinePlace | None:
        """Return the added line that is most like the quote's longest one."""
        wanted = max(map(_key, finding.quote.split("\n")), key=len)
        # Counting shared trigrams is quick, and leaves few lines for the slow comparison.
        own = _trigrams(wanted)
        likely = sorted(self._added, key=lambda text: -len(own & self._trigrams[text]))[:MOST_COMPARED_LINES]
        return next((self._added[text] for text in difflib.get_close_matches(wanted, likely, 1, ALIKE)), None)

    def _in_a_new_file(self) -> LinePlace | None:
        """Git does not call it a rename when most of a file was rewritten too."""
        new = (path for path, diff in self.changed.items() if diff.status == "added" and diff.hunks)
        return next(((path, 1) for path in new if not was_read(path, self.read)), None)


def _key(text: str) -> str:
    return squeeze(text)[:MOST_COLUMNS]


def _trigrams(text: str) -> set[str]:
    return {text[start : start + 3] for start in range(len(text) - 2)}
