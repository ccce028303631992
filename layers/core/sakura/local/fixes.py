"""Applies the suggestions of findings to the working files. Nothing is staged or committed."""

import difflib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sakura.change.notebooks import is_notebook
from sakura.local.disk import replace_file
from sakura.records import Record
from sakura.records.review import Finding
from sakura.review.quotes import Source, Span
from sakura.review.suggestions import still_parses
from sakura.text.encoding import encoding_of
from sakura.text.lines import lines_of
from sakura.text.secrets import is_masked, mask
from sakura.text.translation import Speaker


class Skipped(Record):
    id: str
    reason: str


class Fixes(Record):
    """What came of applying suggestions."""

    applied: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    diff: str = ""
    """What was changed, as a unified diff with credentials masked."""


class _Unfit(Exception):
    """A suggestion is not safe to apply, for the reason in the message."""


class _Edit(NamedTuple):
    span: Span
    lines: list[str]


def apply_fixes(
    root: Path, findings: Sequence[Finding], surroundings: Mapping[str, str], say: Speaker, *, dry_run: bool
) -> Fixes:
    """Apply each suggestion that is safe. Of two on the same lines, the first wins.

    `surroundings` has, by id, the hashes of the lines that stood around each quote when it was reviewed.
    """
    reasons = {finding.id: reason for finding in findings if (reason := _never_applies(finding, say))}
    wanted, diffs = [finding for finding in findings if finding.id not in reasons], []
    for path in dict.fromkeys(finding.path for finding in wanted):
        own = [finding for finding in wanted if finding.path == path]
        try:
            file = _File(root, path, say)
            for finding in own:
                try:
                    file.take(finding, surroundings.get(finding.id, ""))
                except _Unfit as why:
                    reasons[finding.id] = str(why)
            if not dry_run:
                file.save()
            diffs.append(file.diff())
        except _Unfit as why:
            reasons = dict.fromkeys((finding.id for finding in own), str(why)) | reasons
    return Fixes(
        applied=tuple(finding.id for finding in findings if finding.id not in reasons),
        skipped=tuple(
            Skipped(id=finding.id, reason=reasons[finding.id]) for finding in findings if finding.id in reasons
        ),
        diff=mask("".join(diffs)),
    )


def _never_applies(finding: Finding, say: Speaker) -> str | None:
    if finding.suggestion is None or finding.deleted or is_notebook(finding.path):
        return say("it has no suggestion that can be applied")
    if is_masked(finding.quote) or is_masked(finding.suggestion):
        return say("its lines hold a masked credential, so edit them by hand")
    return None


class _File:
    """A working file, and the edits that it is to get. Every other line keeps its bytes."""

    def __init__(self, root: Path, path: str, say: Speaker) -> None:
        self._path, self._target, self.say = path, root / path, say
        self._edits: list[_Edit] = []
        if self._target.resolve() != self._target or not self._target.is_file():
            raise _Unfit(say("its file is gone, or is reached through a symbolic link"))
        if not os.access(self._target, os.R_OK | os.W_OK):
            raise _Unfit(say("its file is read-only"))
        self._data = self._target.read_bytes()
        self._encoding = encoding_of(self._data)
        self._text = self._data.decode(self._encoding, errors="replace")
        if self._text.encode(self._encoding, errors="replace") != self._data:
            raise _Unfit(say("its file cannot be written back as {encoding} without harm", encoding=self._encoding))
        self._lines = [line.removesuffix("\r") for line in lines_of(self._text)]

    def take(self, finding: Finding, around: str) -> None:
        """Add the finding's suggestion to the edits, or raise _Unfit."""
        say, new = self.say, lines_of(finding.suggestion or "")
        span = self._locate(finding, around)
        # A suggestion that adds a line holds its own quote, which is then still to be found.
        if any(done.holds(span) if span else done.first == finding.line for done in self._places(new)) and (
            span is None or len(new) >= len(finding.quote.split("\n"))
        ):
            raise _Unfit(say("it has been applied already"))
        if span is None:
            raise _Unfit(say("the lines that it quotes have changed; review again"))
        if any(edit.span.overlaps(span) for edit in self._edits):
            raise _Unfit(say("another suggestion changes the same lines; review again"))
        edits = [*self._edits, _Edit(span, new)]
        after = self._edited(edits)
        try:
            after.encode(self._encoding)
        except UnicodeEncodeError:
            raise _Unfit(say("it holds characters that {encoding} lacks", encoding=self._encoding)) from None
        if not still_parses(self._path, self._text, after):
            raise _Unfit(say("the file would no longer parse"))
        self._edits = edits

    def save(self) -> None:
        if not self._edits:
            return
        try:
            if self._target.read_bytes() != self._data:
                raise _Unfit(self.say("its file was changed in the meantime; try again"))
            replace_file(self._target, self._edited(self._edits).encode(self._encoding))
        except OSError as error:
            raise _Unfit(self.say("its file cannot be written: {why}", why=error.strerror)) from None

    def diff(self) -> str:
        after = [line.removesuffix("\r") for line in lines_of(self._edited(self._edits))]
        rows = difflib.unified_diff(self._lines, after, f"a/{self._path}", f"b/{self._path}", lineterm="")
        return "".join(f"{row}\n" for row in rows)

    def _locate(self, finding: Finding, around: str) -> Span | None:
        """Find the quoted lines. If they have moved, their neighbours must show that they are not merely a twin."""
        source = Source(enumerate(self._lines, start=1))

        def certainty(span: Span) -> tuple[int, bool]:
            now = source.around(span)
            return (now[:4] == around[:4]) + (now[4:] == around[4:]), span.first == finding.line

        scored = sorted(((certainty(span), span) for span in self._places(finding.quote.split("\n"))), reverse=True)
        if not scored or not any(scored[0][0]) or (len(scored) > 1 and scored[0][0] == scored[1][0]):
            return None
        return scored[0][1]

    def _places(self, wanted: list[str]) -> Iterator[Span]:
        for index, line in enumerate(self._lines if wanted else ()):
            if line == wanted[0] and self._lines[index : index + len(wanted)] == wanted:
                yield Span(index + 1, index + len(wanted))

    def _edited(self, edits: Sequence[_Edit]) -> str:
        """Return the text with the edits. New lines end as those that they replace did."""
        rows = self._text.split("\n")
        for (first, last), new in sorted(edits, reverse=True):
            # The last row of a file has no end of its own to go by.
            inner = "\r" if rows[min(first, len(rows) - 1) - 1].endswith("\r") else ""
            closing = "\r" if rows[last - 1].endswith("\r") else ""
            rows[first - 1 : last] = [*(line + inner for line in new[:-1]), *(line + closing for line in new[-1:])]
        return "\n".join(rows)
