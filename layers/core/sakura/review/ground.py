"""Ties each finding to code that exists, and keeps only suggestions that apply cleanly."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sakura.change.diff import FileDiff
from sakura.change.notebooks import is_notebook
from sakura.ports.files import Snapshot
from sakura.records.review import Finding
from sakura.review.answers import Claim
from sakura.review.quotes import Source, Span, squeeze, unfenced
from sakura.text.encoding import decode, is_utf8
from sakura.text.lines import lines_of, shorten
from sakura.text.paths import clean_path
from sakura.text.secrets import is_masked

MAX_FILE_BYTES = 10_000_000
MAX_LINES = 60
MAX_TITLE, MAX_BODY, MAX_CODE = 200, 4000, 6000


@dataclass(frozen=True)
class Sides:
    """A file as the change leaves it, and what the change took out of it."""

    kept: Source
    removed: Source
    readable: bool
    """False for a file that is too large to open, and has no diff either."""
    editable: bool
    """GitHub commits a suggestion as UTF-8 text, which would corrupt anything else."""

    def side(self, deleted: bool) -> Source:
        return self.removed if deleted else self.kept


async def read_sides(head: Snapshot, diffs: Mapping[str, FileDiff], paths: Iterable[str]) -> dict[str, Sides]:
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
            editable=bool(data) and is_utf8(data) and head.files[path].mode != "symlink" and not is_notebook(path),
        )
    return sides


def spellings(path: str) -> list[str]:
    """The paths that a model may mean: it also writes `./x`, `/x`, `b/x` and backslashes."""
    clean = clean_path(path)
    return [path, clean, clean.removeprefix("a/"), clean.removeprefix("b/")]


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
    quote = source.text(span)
    return Finding(
        id=claim.repeats or "",
        path=path,
        line=span.first,
        end_line=span.last,
        severity=claim.severity,
        title=shorten(" ".join(claim.title.split()), MAX_TITLE),
        body=shorten(claim.body.strip(), MAX_BODY),
        suggestion=_suggestion(claim, quote) if certain and sides.editable and not deleted else None,
        memory=tuple(dict.fromkeys(claim.memory)),
        quote=quote[:MAX_CODE],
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


def _suggestion(claim: Claim, old: str) -> str | None:
    new = (claim.suggestion or "").replace("\r\n", "\n")
    if unfenced(old) == old:
        new = unfenced(new)
    new = new.strip("\n")
    if is_masked(old) or is_masked(new):
        return None
    if not new.strip() or len(new) > MAX_CODE or _is_fragment(new, old, claim.quote):
        return None
    indented = _indented_like(old, new)
    return None if indented == old else indented


def _is_fragment(new: str, old: str, quote: str) -> bool:
    """Whether a suggestion replaces only the quoted part of a line, so that applying it would lose the rest."""
    before, found, after = squeeze(old).partition(squeeze(quote))
    rest = [part for part in (before, after) if part]
    unshaped = "\n" not in old + new and not new[0].isspace()
    return bool(found and rest) and unshaped and not any(part in squeeze(new) for part in rest)


def _indented_like(old: str, new: str) -> str | None:
    indent = old[: len(old) - len(old.lstrip(" \t"))]
    if not indent or new[0].isspace():
        return new
    later = [line for line in new.split("\n")[1:] if line.strip()]
    if later and all(line.startswith(indent) for line in later):
        return None  # either every line lost its indent, or only the first did
    return textwrap.indent(new, indent)
