"""Cuts a Markdown document into passages: one for each heading, and more where a section is long."""

import hashlib
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from sakura.search.terms import TERMS_VERSION, terms_of
from sakura.text.lines import shorten
from sakura.text.markdown import markdown_parser
from sakura.text.secrets import mask

PASSAGE_BYTES = 1600
"""Counted in UTF-8, this is about 500 tokens in any language: as much as small embedding models read."""
_LONGEST_HEADING = 200
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(\w[^\n:]*:.*?\n)(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_DESCRIBING = re.compile(r"^(?:title|description|summary|tags|keywords):(.*(?:\n[ \t-].*)*)", re.MULTILINE | re.I)
_SEAMS = (r"(?<=\n)", r"(?<=[.!?;] )|(?<=[。！？；])", r"(?<= )", r"(?<=.)")
_BLOCKS = markdown_parser().disable(["inline", "reference"])


class Passage(NamedTuple):
    path: str
    headings: tuple[str, ...]
    """Those that it stands under, the outermost first."""
    text: str

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""

    @property
    def in_context(self) -> str:
        """The text that is indexed, under the file's name and its headings: a passage seldom repeats its subject."""
        return f"{' > '.join([PurePosixPath(self.path).stem, *self.headings])}\n\n{self.text}"

    @property
    def terms(self) -> list[str]:
        """The terms that are indexed. The passage's own heading counts twice."""
        return terms_of(f"{self.heading}\n{self.in_context}")

    def id(self, model: str | None) -> str:
        """A hash of all that the index holds of the passage, so an id that is there needs no work."""
        facts = [str(TERMS_VERSION), model or "", self.path, self.in_context]
        return hashlib.sha256("\0".join(facts).encode(errors="replace")).hexdigest()[:32]


def passages_of(path: str, markdown: str) -> list[Passage]:
    sections = list(_sections(without_front_matter(mask(markdown))))
    passages = []
    for (headings, blocks), (following, _) in pairwise([*sections, ((), [])]):
        texts = [text for piece in _pack(blocks) if (text := piece.strip("\n").rstrip())]
        if not texts and any(headings[-1:]) and len(following) <= len(headings):
            texts = [headings[-1]]  # Nothing stands under this heading: it is all that the section says.
        passages += [Passage(path, headings, text) for text in texts]
    return passages


def without_front_matter(markdown: str) -> str:
    """Replace front matter with its descriptive text. Dates and scores go: a change to them needs no new vector."""
    markdown = markdown.replace("\r\n", "\n").replace("\r", "\n")
    if not (front := _FRONT_MATTER.match(markdown)):
        return markdown
    values = [" ".join(value.split()).strip("\"'[]|>- ") for value in _DESCRIBING.findall(front[1])]
    return "\n".join([*filter(None, values), markdown[front.end() :]])


def _sections(markdown: str) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    """Each section's headings, and its paragraphs, lists and code blocks as they are written."""
    lines = markdown.split("\n")
    tokens = _BLOCKS.parse(markdown)
    starts = [(token.map[0], at) for at, token in enumerate(tokens) if token.level == 0 and token.map]
    trail: dict[str, str] = {}
    blocks: list[str] = []
    for (start, at), (end, _) in pairwise([*starts, (len(lines), 0)]):
        if tokens[at].type != "heading_open":
            blocks.append("\n".join(lines[start:end]) + "\n")
            continue
        yield tuple(trail.values()), blocks
        level, heading = tokens[at].tag, " ".join(tokens[at + 1].content.split())
        trail = {outer: text for outer, text in trail.items() if outer < level}
        trail[level] = shorten(heading, _LONGEST_HEADING)
        blocks = [] if trail[level] == heading else [f"{heading}\n\n"]
    yield tuple(trail.values()), blocks


def _pack(pieces: list[str], seams: tuple[str, ...] = _SEAMS) -> Iterator[str]:
    """Join pieces while they fit. One that cannot fit alone is cut at lines, else sentences, words or characters."""
    held, size = "", 0
    for piece in pieces:
        length = len(piece.encode())
        for part in [piece] if length <= PASSAGE_BYTES else _pack(re.split(seams[0], piece), seams[1:]):
            length = len(part.encode())
            if size + length > PASSAGE_BYTES:
                yield held
                held, size = "", 0
            held, size = held + part, size + length
    yield held
