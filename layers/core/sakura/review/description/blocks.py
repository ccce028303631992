"""Our blocks in a pull request's description. Every other byte is the author's, and stays."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from sakura.text.markdown import BODY_LIMIT, code_lines, defuse, open_fence

Block = Literal["summary", "depgraph"]

_MARKER = re.compile(r"`[^`]*`|<!-- sakura-ai-(?P<block>summary|depgraph)-(?P<side>start|end) -->")


class Part(NamedTuple):
    block: str
    start: int
    end: int
    side: str
    """`both` for a whole block. Otherwise a marker whose twin was deleted, so nobody can tell which text was ours."""


def _markers(body: str) -> Iterator[Part]:
    """Find our markers in the body, except those that the author only shows as code."""
    shown, offset = code_lines(body), 0
    for number, line in enumerate(re.split(r"(?<=\n)|(?<=\r)(?!\n)", body)):
        for found in () if number in shown else _MARKER.finditer(line):
            if found["block"]:
                yield Part(found["block"], offset + found.start(), offset + found.end(), found["side"])
        offset += len(line)


def _parts(body: str) -> list[Part]:
    parts: list[Part] = []
    for marker in _markers(body):
        if parts and marker.side == "end" and (parts[-1].block, parts[-1].side) == (marker.block, "start"):
            parts[-1] = parts[-1]._replace(end=marker.end, side="both")
        else:
            parts.append(marker)
    return parts


def _write(body: str, blocks: Mapping[Block, str]) -> str:
    waiting: dict[str, str] = {
        block: text and f"<!-- sakura-ai-{block}-start -->\n{text}\n<!-- sakura-ai-{block}-end -->"
        for block, text in blocks.items()
    }
    pieces, position = [], 0
    for part in _parts(body):
        if part.block in blocks:
            old, new = body[part.start : part.end], waiting.pop(part.block, "") if part.side == "both" else ""
            pieces += [
                body[position : part.start],
                old if old.replace("\r\n", "\n") == new else new,
            ]  # a browser's CRLF
            position = part.end
    body = "".join(pieces) + body[position:]
    for text in filter(None, waiting.values()):
        closing = open_fence(body)
        body = "\n\n".join(filter(None, [f"{body}\n{closing}" if closing else body, text]))
    return body


def authors_text(body: str) -> str:
    return _write(body, {"summary": "", "depgraph": ""}).strip()


def with_blocks(body: str, blocks: Mapping[Block, str]) -> str:
    """Write each block in its old place, or after the author's text. Past the limit, the graph is dropped first."""
    blocks = dict(blocks)
    while (excess := len(written := _write(body, blocks)) - BODY_LIMIT) > 0 and any(blocks.values()):
        if blocks.get("depgraph"):
            blocks["depgraph"] = ""
        else:
            kept = blocks["summary"][: max(len(blocks["summary"]) - excess - 100, 0)]
            blocks["summary"] = f"{defuse(kept)}\n\n…" if kept else ""
    return written
