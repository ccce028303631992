"""Markdown for GitHub in which other people's text notifies nobody, loads nothing and forges no marker."""

import base64
import re
import zlib
from itertools import islice

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote
from pydantic import BaseModel

BODY_LIMIT = 65_000
"""GitHub takes 65,536 characters in a body, and one less in a check run."""
MOST_LAZY_LINES = 8
"""How many lines of a quotation may lack their `>`."""

_GAP = "\u200b"  # a zero-width space: unseen by readers, and the end of a word for GitHub
_CLOSING = re.compile(
    r"\b(c|f|r)(?=(?:lose[sd]?|ix(?:e[sd])?|esolve[sd]?)\W+(?:[\w.-]{1,100}+/[\w.-]{1,100}+#|GH-|https?://|(?<=#))\S)",
    re.IGNORECASE,
)
_ACTIVE = re.compile(r"@(?=\w)|#(?=\d)|\bGH-(?=\d)", re.IGNORECASE)
_SPAN = re.compile(r"\\.|(?P<span>(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`))|(?P<stray>`+)")
_MARKER = re.compile(r"^[^\S\n]*+<!-- sakura:(?P<kind>[\w-]+) (?P<packed>\S+) -->", re.MULTILINE)
_URL = r"(?P<url>(?:https?://|www\.)[^\s<]+)"
_NOT_MEANT_IN_PROSE = re.compile(rf"{_URL}|\\.|(?P<live>\$|\b__\w+__\b)")
_NOT_MEANT_IN_A_TITLE = re.compile(
    rf"{_URL}|(?<=[^\W_])_++(?=[^\W_])|(?<= )[*_]++(?= )|(?P<live>[*_~$]|\\(?![\w ])|\\(?=_)|&(?=\w+;))"
)
_LIVE_FENCE = re.compile(r"(?<![`~])([`~]{3,}+)\s*(?:suggestion|mermaid|geojson|topojson|stl)\b.*", re.IGNORECASE)


def markdown_parser(*, html: bool = True) -> MarkdownIt:
    """A CommonMark parser, patched: by itself it reads each quotation on to the next blank line, in quadratic time."""

    def quotation(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        if not silent and blockquote(state, start, end, silent=True):
            lazy = (n for n in range(start, end) if not state.src.startswith(">", state.bMarks[n] + state.tShift[n]))
            end = next(islice(lazy, MOST_LAZY_LINES, None), end)
        return blockquote(state, start, end, silent)

    parser = MarkdownIt("commonmark", {"html": html})
    parser.block.ruler.at("blockquote", quotation, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    return parser


_BLOCKS = markdown_parser(html=False).enable("table").disable("inline")


def _inert(text: str) -> str:
    """Break closing keywords and our markers, even in code: in a commit message, nothing is code."""
    return _CLOSING.sub(rf"\1{_GAP}", re.sub(r"<!--(?=\s*sakura)", f"<!{_GAP}--", text, flags=re.IGNORECASE))


def _quiet(text: str) -> str:
    """Disarm HTML, mentions, images and links. A link's text can lie, and a backtick in its target is no code span."""
    text = re.sub(r"&(?=#|commat|num)", "&amp;", text).replace("<", "&lt;")
    text = re.sub(r"(?<=!)\[|(?<=\])[(:]", r"\\\g<0>", text)
    return _ACTIVE.sub(rf"\g<0>{_GAP}", text)


def _as_typed(text: str, not_meant: re.Pattern[str]) -> str:
    """Escape what would turn into formatting that nobody meant, such as `__init__` into bold or `$a$` into maths."""
    return not_meant.sub(lambda match: re.sub(r"[\W_]", r"\\\g<0>", match[0]) if match["live"] else match[0], text)


def _quiet_line(line: str, in_table: bool, not_meant: re.Pattern[str] | None) -> str:
    """Disarm a line outside its code spans. A stray backtick is escaped, lest it pair with one on another line."""

    def prose(text: str) -> str:
        return _quiet(_as_typed(text, not_meant) if not_meant else text)

    out, start = [], 0
    for match in _SPAN.finditer(line):
        if code_span := match["span"]:
            kept = re.sub(r"(?<!\\)\|", r"\\|", code_span) if in_table else code_span
        elif match["stray"]:
            kept = r"\`" * len(match["stray"])
        else:
            continue
        before = prose(line[start : match.start()])
        in_url = re.search(r"://|www\.", before.rpartition(" ")[2])  # which would take the backtick for its own
        out += [before, " " if in_url else "", kept]
        start = match.end()
    return "".join(out) + prose(line[start:])


def code_lines(text: str) -> set[int]:
    """The lines in code blocks, counted from 0."""
    blocks = (token.map for token in _BLOCKS.parse(text) if token.type in ("fence", "code_block"))
    return {number for lines in blocks if lines for number in range(*lines)}


def open_fence(text: str) -> str:
    """The fence that would close a code block which the text leaves open, or nothing."""
    last = _BLOCKS.parse(f"{text}\n\nend")[-1]
    return last.markup if last.type == "fence" else ""


def defuse(text: str) -> str:
    """Make a model's or an outsider's Markdown harmless: it keeps its formatting and loses its side effects."""
    text = _inert(re.sub(r"\r\n?", "\n", text).strip())
    lines = text.split("\n")
    kinds: dict[int, str] = {}
    for token in _BLOCKS.parse(text):
        if token.map and token.type in ("fence", "code_block", "table_open"):
            kinds |= dict.fromkeys(range(*token.map), token.type)
            lines[token.map[0]] = _LIVE_FENCE.sub(r"\1text", lines[token.map[0]])
    for number, line in enumerate(lines):
        if (kind := kinds.get(number)) != "fence":
            lines[number] = _quiet_line(
                line, kind == "table_open", None if kind == "code_block" else _NOT_MEANT_IN_PROSE
            )
    text = "\n".join(lines)
    return f"{text}\n{open_fence(text)}".rstrip()


def inline(text: str) -> str:
    """Like `defuse`, for a title: one line, which reads as typed but for its code spans."""
    return _quiet_line(_inert(" ".join(text.split())), in_table=False, not_meant=_NOT_MEANT_IN_A_TITLE)


def plain(text: str) -> str:
    """Escape text as one line in which every character stands for itself."""
    text = _inert(" ".join(text.split())).replace("&", "&amp;").replace("<", "&lt;")
    return _ACTIVE.sub(rf"\g<0>{_GAP}", re.sub(r"[\\`*_\[\]|~$]|^[-+>#]", r"\\\g<0>", text))


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    text = _inert(re.sub(r"[\r\n]+", " ", text))
    ticks, pad = _ticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def fence(text: str, info: str = "") -> str:
    """A code block. A suggestion is kept to the letter, since it will be committed."""
    ticks = _ticks(text, 3)
    return f"{ticks}{info}\n{text if info == 'suggestion' else _inert(text)}\n{ticks}"


def marker(kind: str, record: BaseModel) -> str:
    """Pack a record in a hidden comment. It must come before any quoted text, since only a body's first one counts."""
    packed = zlib.compress(record.model_dump_json().encode())
    return f"<!-- sakura:{kind} {base64.b64encode(packed).decode()} -->"


def find_marker(body: str) -> re.Match[str] | None:
    """Find a body's first marker. People may have typed above it, but it must start a line, outside code."""
    found = _MARKER.search(body)
    above = body[: found.start()] if found else ""
    return None if above.strip() and open_fence(above) else found


def read_marker[R: BaseModel](body: str, kind: str, record: type[R]) -> R | None:
    """The record in a body's marker. None if there is none, or an edit has damaged it."""
    if not (found := find_marker(body)) or found["kind"] != kind:
        return None
    try:
        return record.model_validate_json(zlib.decompress(base64.b64decode(found["packed"])))
    except (ValueError, zlib.error):
        return None
