"""Finds credentials in text, and masks them. Nothing here touches the network."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from sakura.text.encoding import decode, is_binary
from sakura.text.private_keys import KEY_LANDMARKS, key_lines
from sakura.text.secret_formats import FORMATS, SecretFormat

_MASK = re.compile(r"\[masked:[a-z-]+:[0-9a-f]{6}\]")
_ALLOWED = re.compile(r"\bsakura: ?allow\b", re.IGNORECASE)
_ALLOWED_BY_OTHERS = re.compile(r"\b(gitleaks:allow|pragma: ?allowlist secret)\b", re.IGNORECASE)
_STARTS = {start: format_ for format_ in FORMATS for start in format_.starts.split()}
_LANDMARKS = (*_STARTS, *KEY_LANDMARKS)
_LONGEST_TOKEN = 10_000

# A token starts a word, or follows an escape such as `\n` or `%3D`.
_BOUNDARY = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})")
_LIKELY = re.compile(r"[\w.:/-]{0,60}?[A-Za-z0-9]{16}|SG\.[\w-]{22}\.", re.ASCII)
_REST_OF_WORD = re.compile(r"[\w-]{0,1000}", re.ASCII)
_PLACEHOLDER = re.compile(r"example|placeholder|redacted|changeme|your[_-]|x{8}|\*{3}", re.IGNORECASE)
_MADE_UP = re.compile(r"sample|dummy|password|secret\d|0{10}", re.IGNORECASE)
_AWS_SECRET = re.compile(r"(?<![A-Za-z0-9+/\\])(?=\S{0,39}[A-Z])(?=\S{0,39}[a-z])[A-Za-z0-9+/]{40}(?![\w+/=])")


class Credential(NamedTuple):
    kind: str
    spans: list[tuple[int, int]]
    """Where it stands. A private key has a span for each of its lines."""
    mask: str
    """What stands in for it. The same credential always has the same mask."""
    reported: bool = True


def find_credentials(text: str) -> list[Credential]:
    """Return the credentials in the text, in their order. No two overlap."""
    # Credentials are ASCII. Any other letter becomes one question mark, which ends a word and keeps positions.
    return _scan(text.encode("ascii", errors="replace"))


def mask(text: str) -> str:
    """Replace each credential with a mask such as `[masked:github-token:3f9a1c]`. Lines keep their numbers."""
    return _replaced(text, find_credentials(text))


def mask_file(data: bytes) -> bytes:
    """Mask a file's content. A file with no credential comes back as it is, whatever its encoding."""
    if b"\0" in data[:200] and not is_binary(data):  # UTF-16, the one kind of text that does not hold ASCII as such
        text = decode(data)
        return masked.encode() if (masked := mask(text)) != text else data
    found = _scan(data)
    return _replaced(data.decode("latin-1"), found).encode("latin-1") if found else data


def is_masked(text: str) -> bool:
    """Say whether the text holds a mask, so that it must not be written into a file of the project."""
    return bool(_MASK.search(text))


def is_allowed(line: str, *, by_others: bool = True) -> bool:
    """Say whether `sakura:allow`, or the comment of another secret scanner, asks that the line not be reported."""
    return bool(_ALLOWED.search(line) or (by_others and _ALLOWED_BY_OTHERS.search(line)))


def _replaced(text: str, credentials: list[Credential]) -> str:
    parts, position = [], 0
    for credential in credentials:
        for start, end in credential.spans:
            parts += [text[position:start], credential.mask]
            position = end
    return "".join([*parts, text[position:]])


@cache
def _automaton() -> BytesAhoCorasick:
    return BytesAhoCorasick([landmark.encode() for landmark in _LANDMARKS], matchkind=MatchKind.LeftmostLongest)


def _scan(data: bytes) -> list[Credential]:
    found: list[Credential] = []
    for credential in sorted(_candidates(data), key=lambda credential: credential.spans[0]):
        if not found or credential.spans[0][0] >= found[-1].spans[-1][1]:
            found.append(credential)
    return found


def _candidates(data: bytes) -> Iterator[Credential]:
    hits = _automaton().find_matches_as_indexes(data)
    text = data.decode("ascii", errors="replace") if hits else ""
    covered = 0
    for index, start, end in hits:
        if start < covered:
            continue
        if format_ := _STARTS.get(_LANDMARKS[index]):
            tokens = list(_tokens(text, start, format_))
            covered = tokens[0].spans[0][1] if tokens else covered
            yield from tokens
        elif spans := key_lines(text, start, end):
            yield _credential("private key", text, spans)


def _tokens(text: str, start: int, format_: SecretFormat) -> Iterator[Credential]:
    if not _BOUNDARY.match(text, start) or (format_.detector and not _LIKELY.match(text, start)):
        return
    # Matched in a slice, since the library's patterns want a word boundary that an escape does not give.
    window = text[start : start + _LONGEST_TOKEN]
    match = next(filter(None, (pattern.match(window) for pattern in format_.patterns)), None)
    if match is None:
        return
    first, last = (start + offset for offset in match.span("secret" if "secret" in match.re.groupindex else 0))
    # Services lengthen their tokens, and no tail may be left showing.
    rest = _REST_OF_WORD.match(text, last)
    last = rest.end() if rest else last
    if _is_placeholder(text[first:last]):
        return
    reported = format_.reported and not _is_made_up(text[first:last])
    yield _credential(format_.name, text, [(first, last)], reported=reported)
    # The key's secret half has no format of its own, and is told by standing next to the public one.
    if format_.name == "AWS access key" and (half := _AWS_SECRET.search(text, last, last + 200)):
        yield _credential("AWS secret key", text, [half.span()], reported=False)


def _is_placeholder(value: str) -> bool:
    """Say whether a value is plainly no credential: it says so, or is a name made of words."""
    words = re.split("[._-]", value)[1:]
    is_name = len(words) > 2 and all(word.isalpha() and word.islower() for word in words)
    return is_name or bool(_PLACEHOLDER.search(value))


def _is_made_up(value: str) -> bool:
    """Say whether a value is too regular to have been drawn at random, as those in tests and manuals are."""
    tail = value[-24:]
    return bool(_MADE_UP.search(value)) or sum(a == b for a, b in pairwise(tail)) > len(tail) // 2


def _credential(kind: str, text: str, spans: list[tuple[int, int]], *, reported: bool = True) -> Credential:
    # A key's last whole line is the part most often in sight, and is as much its own as all of it.
    start, end = spans[-2] if len(spans) > 1 else spans[0]
    digest = hashlib.sha256(text[start:end].encode()).hexdigest()[:6]
    return Credential(kind, spans, f"[masked:{kind.lower().replace(' ', '-')}:{digest}]", reported)
