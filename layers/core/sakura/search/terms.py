"""Turns text into the terms that keyword search compares. Both indexes use these, so they match alike."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

TERMS_VERSION = 1
"""Raise it when a text's terms change: every index then builds itself again."""

# Han, kana and Hangul: a dictionary would be needed to tell their words apart, and pairs of characters do as well.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0002fa1f"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]+)")
_JOINTS = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_PLURAL = re.compile(r"(?<=\w{2}[^su])s$")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|(?<!e)ed)$|(?<=\w{4}[st])ion$")
_LONGEST_WORD = 64
_COMMON = re.compile(
    "a|an|and|are|as|at|be|by|can|do|does|for|from|has|have|how|i|if|in|is|it|its|of|on|or|our|s|should|that|the|"
    "their|this|to|was|we|what|when|where|which|who|why|will|with|you|your|[的了是在和与或我们你这那个吗呢么什怎如何]"
)


def terms_of(text: str) -> list[str]:
    return [_stem(word) for word in _words(text)]


def similarity(one: str, other: str) -> float:
    """From 0 (the texts share no term) to 1 (the same terms)."""
    first, second = set(terms_of(one)), set(terms_of(other))
    return len(first & second) / (len(first | second) or 1)


def keywords_of(text: str) -> list[str]:
    """The text's words, once each and unstemmed, for a search engine that is not ours. Chinese goes in pairs."""
    words = []
    for unspaced, word in _RUNS.findall(unicodedata.normalize("NFKC", text).lower()):
        words += [word] if word else re.findall(r"\w\w", _COMMON.sub(" ", unspaced))
    return [word for word in dict.fromkeys(words) if 1 < len(word) <= _LONGEST_WORD and not _COMMON.fullmatch(word)]


def _words(text: str) -> Iterator[str]:
    """Yield words in lower case, without the commonest. `utcNow` and `utc_now` give `utcnow`, `utc` and `now`."""
    for unspaced, word in _RUNS.findall(unicodedata.normalize("NFKC", text)):
        if unspaced:
            pieces = [*unspaced, *map("".join, pairwise(unspaced))]
        else:
            parts = [part.casefold() for part in _JOINTS.split(word) if part]
            pieces = ["".join(parts), *parts] if len(parts) > 1 else parts
        yield from (piece for piece in pieces if len(piece) <= _LONGEST_WORD and not _COMMON.fullmatch(piece))


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    """Stem a word, just enough for `retries` to meet `retrying`, and `migrations` to meet `migrated`."""
    if not (word.isascii() and word.isalpha()):
        return word
    stem = _ENDING.sub("", _PLURAL.sub("", word))
    if len(stem) > 3:
        stem = stem.removesuffix("e")
    if len(stem) > 3 and stem[-1] == stem[-2]:
        stem = stem[:-1]
    return stem[:-1] + "i" if len(stem) > 2 and stem.endswith("y") else stem
