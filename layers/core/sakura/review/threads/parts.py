"""Spreads a record that is too long for one body over several markers, and puts it together again."""

import hashlib
from collections.abc import Iterable, Sequence

from sakura.records import Stored
from sakura.records.forge import PostedReview
from sakura.text.markdown import BODY_LIMIT, marker, read_marker

_ROOM = BODY_LIMIT - 1000


class MarkPart(Stored):
    """A slice of a record's JSON, in a review of its own."""

    text: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:16]


def split(text: str) -> list[MarkPart]:
    """Return slices of the text whose markers each fit a body."""
    if len(marker("part", part := MarkPart(text=text))) <= _ROOM:
        return [part]
    middle = len(text) // 2
    return [*split(text[:middle]), *split(text[middle:])]


def posted_parts(reviews: Iterable[PostedReview]) -> dict[int, MarkPart]:
    """Return the parts that we have posted, by the id of their review."""
    return {
        review.id: part for review in reviews if review.ours and (part := read_marker(review.body, "part", MarkPart))
    }


def joined(digests: Sequence[str], parts: Iterable[MarkPart]) -> str | None:
    """Return the text that the parts with these digests make, or None if one of them was edited away."""
    texts = {part.digest: part.text for part in parts}
    return "".join(texts[digest] for digest in digests) if texts.keys() >= set(digests) else None
