"""Turns what a model said into text that may be committed."""

import re

from sakura.errors import ModelFailed
from sakura.text.lines import shorten

_FENCED = re.compile(r"(`{3,})(?:markdown|md)?\n(.*)\n\1", re.DOTALL | re.IGNORECASE)
_APOLOGY = re.compile(
    r"\W*((i\W?a?m )?sorry|i apologi[sz]e|i (cannot|can\W?t|am unable)|很?抱歉|对不起)", re.IGNORECASE
)


def storable(text: str) -> str:
    """JSON can carry a NUL, which makes git call a file binary, and half a surrogate pair, which UTF-8 cannot."""
    return text.replace("\0", "").encode(errors="replace").decode()


def substance(answer: str) -> str:
    """The answer without a fence around it. Raises ModelFailed for nothing, or for an apology."""
    text = storable(answer).strip()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[2].strip()
    if not text:
        raise ModelFailed("the model answered with nothing")
    if _APOLOGY.match(text):
        raise ModelFailed(f"the model declined: {shorten(text, 120)!r}")
    return text


def within(text: str, limit: int) -> str:
    """A file's text of at most `limit` characters, cut at the end of a line where one is near."""
    if len(text) >= limit:
        lines = text[:limit].rpartition("\n")[0]
        text = lines if len(lines) > limit // 2 else shorten(text, limit - 1)
    return text.rstrip() + "\n"
