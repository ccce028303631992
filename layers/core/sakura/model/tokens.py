"""Counts tokens with no tokenizer, since every model has its own and none may be downloaded."""

from bisect import bisect_right


def estimate(text: str) -> int:
    """Estimate tokens on the high side: one for three ASCII characters or a digit, three for two Chinese ones."""
    plain = text.encode("ascii", "ignore")
    letters = len(plain.translate(None, b"0123456789"))
    other_bytes = len(text.encode(errors="replace")) - len(plain)
    return (letters + 2) // 3 + len(plain) - letters + (other_bytes + 1) // 2


def head(text: str, tokens: int) -> str:
    """As much of the text's start as fits, in whole lines unless the first is too long."""
    if estimate(text) <= tokens:
        return text
    lengths = range(1, min(len(text), tokens * 3) + 1)
    start = text[: bisect_right(lengths, tokens, key=lambda length: estimate(text[:length]))]
    return start.rpartition("\n")[0] or start
