"""Splits text into lines as git does, and shortens it."""

import difflib


def lines_of(text: str) -> list[str]:
    """Lines as git counts them: `str.splitlines` also breaks at form feeds and Unicode separators."""
    return text.removesuffix("\n").split("\n") if text else []


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(limit - 1, 0)].rstrip() + "…"


def diff_lines(before: str, after: str) -> tuple[str, ...]:
    """Return the hunks of a unified diff, line by line."""
    return tuple(difflib.unified_diff(lines_of(before), lines_of(after), lineterm=""))[2:]
