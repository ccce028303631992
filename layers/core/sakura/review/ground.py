"""Ties each finding to code that exists, and keeps only suggestions that apply cleanly."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial

from sakura.change.diff import FileDiff
from sakura.change.notebooks import is_notebook
from sakura.ports.files import Snapshot
from sakura.records.review import Finding
from sakura.review.answers import Claim
from sakura.review.quotes import Source, Span
from sakura.review.suggestions import MAX_CODE, fitted
from sakura.text.encoding import decode, is_utf8
from sakura.text.lines import lines_of, shorten
from sakura.text.paths import clean_path

MAX_FILE_BYTES = 10_000_000
MAX_LINES = 60
MAX_TITLE, MAX_BODY = 200, 4000


@dataclass(frozen=True)
class Sides:
    """A file as the change leaves it, and what the change took out of it."""

    kept: Source
    removed: Source
    readable: bool
    """False for a file that is too large to open, and has no diff either."""
    editable: bool

    def side(self, deleted: bool) -> Source:
        return self.removed if deleted else self.kept


async def read_sides(
    head: Snapshot, diffs: Mapping[str, FileDiff], paths: Iterable[str], *, any_encoding: bool = False
) -> dict[str, Sides]:
    """Read the files. Without `any_encoding` only UTF-8 is editable, since GitHub commits a suggestion as that."""
    wanted = {path for path in paths if path in head.files or path in diffs}
    contents = await head.read(p for p in wanted if p in head.files and head.files[p].size <= MAX_FILE_BYTES)
    sides = {}
    for path in wanted:
        data, changed = contents.get(path, b""), list(diffs[path].lines) if path in diffs else []
        shown = ((line.new, line.text) for line in changed if line.new)
        sides[path] = Sides(
            kept=Source(enumerate(lines_of(decode(data)), start=1) if data else shown),
            removed=Source((line.old or 0, line.text) for line in changed if line.sign == "-"),
            readable=path in contents or path not in head.files or bool(changed),
            editable=bool(data)
            and (any_encoding or is_utf8(data))
            and head.files[path].mode != "symlink"
            and not is_notebook(path),
        )
    return sides


def spellings(path: str) -> list[str]:
    """The paths that a model may mean: it also writes `./x`, `/x`, `b/x` and backslashes."""
    clean = clean_path(path)
    return [path, clean, clean.removeprefix("a/"), clean.removeprefix("b/")]


async def ground_claims(
    claims: Sequence[Claim], head: Snapshot, diffs: Mapping[str, FileDiff], *, any_encoding: bool = False
) -> list[Finding | None]:
    """Make a finding of each claim. One whose quote is not in its file moves to the changed file that holds it."""
    read = partial(read_sides, head, diffs, any_encoding=any_encoding)
    files = await read([path for claim in claims for path in spellings(claim.path)])
    findings = await asyncio.to_thread(lambda: [ground(claim, files) for claim in claims])
    shown = {path: _shown(diff) for path, diff in diffs.items() if not diff.skipped} if None in findings else {}
    for index, claim in enumerate(claims):
        if findings[index] is None and (path := _home_of(claim, shown)):
            moved = claim.model_copy(update={"path": path})
            findings[index] = await asyncio.to_thread(ground, moved, await read([path]))
    return findings


async def misquoted(claims: Sequence[Claim], head: Snapshot, diffs: Mapping[str, FileDiff]) -> list[Claim]:
    """Return the claims whose quote is neither in their file nor in any changed one."""
    bare = [claim.model_copy(update={"suggestion": None}) for claim in claims]
    return [claim for claim, found in zip(claims, await ground_claims(bare, head, diffs), strict=True) if not found]


def _shown(diff: FileDiff) -> list[Source]:
    """Return the added lines, the removed ones, and all of the new side that the diff shows."""
    lines = list(diff.lines)
    return [
        Source((line.new or 0, line.text) for line in lines if line.sign == "+"),
        Source((line.old or 0, line.text) for line in lines if line.sign == "-"),
        Source((line.new, line.text) for line in lines if line.new),
    ]


def _home_of(claim: Claim, shown: Mapping[str, Sequence[Source]]) -> str | None:
    """Return the changed file that holds the quote: by preference in an added line, and under a like name."""
    homes = [
        (rank, -SequenceMatcher(None, claim.path, path).ratio(), span.distance(claim.line), path)
        for path, sources in shown.items()
        for rank, source in enumerate(sources)
        if (span := source.find_as_copied(claim.quote, claim.line))
    ]
    return min(homes)[-1] if homes else None


def ground(claim: Claim, files: Mapping[str, Sides]) -> Finding | None:
    """Make a finding of the claim, on the lines where its quote really is. None if the quote is not in the file."""
    path = next((path for path in spellings(claim.path) if path in files), None)
    if path is None:
        return None
    sides = files[path]
    places = [
        (span.distance(claim.line), deleted, span)
        for deleted in (False, True)
        if (span := sides.side(deleted).find_as_copied(claim.quote, claim.line))
    ]
    if not places:
        return None
    _, deleted, quoted = min(places)
    source = sides.side(deleted)
    span, certain = _extent(claim, quoted, source)
    applicable = certain and sides.editable and not deleted
    return Finding(
        id=claim.repeats or "",
        path=path,
        line=span.first,
        end_line=span.last,
        severity=claim.severity,
        title=shorten(" ".join(claim.title.split()), MAX_TITLE),
        body=shorten(claim.body.strip(), MAX_BODY),
        suggestion=fitted(claim.suggestion or "", path, source, span, claim.quote) if applicable else None,
        memory=tuple(dict.fromkeys(claim.memory)),
        quote=source.text(span)[:MAX_CODE],
        deleted=deleted,
    )


def _extent(claim: Claim, quoted: Span, source: Source) -> tuple[Span, bool]:
    """The finding's lines, and whether they are surely the ones that its suggestion was written for."""
    if claim.end_line is None:
        return quoted, True
    claimed = Span(claim.line, claim.end_line)
    sound = claimed.first in source.lines and claimed.last in source.lines and claimed.first <= claimed.last
    if sound and claimed.last - claimed.first < MAX_LINES and (claimed.holds(quoted) or quoted.holds(claimed)):
        return claimed, True
    return quoted, claimed.last - claimed.first == quoted.last - quoted.first
