"""Splits text into lines as git does, and shortens it."""


def lines_of(text: str) -> list[str]:
    """Lines as git counts them: `str.splitlines` also breaks at form feeds and Unicode separators."""
    return text.removesuffix("\n").split("\n") if text else []


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(limit - 1, 0)].rstrip() + "…"
