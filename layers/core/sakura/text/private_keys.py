"""Finds the lines of a private key, whether it stands in a file, in a string, or in a diff with numbered lines."""

import re

KEY_LANDMARKS = ("PRIVATE KEY-----", "PRIVATE KEY BLOCK-----")
_SHORTEST_KEY, _LONGEST_KEY = 60, 20_000
_OPENING = re.compile(r"-----(BEGIN|END) [A-Z0-9 ]{0,20}$")
# Between two lines may stand quotes, indents, line numbers and `\n`; before the first, headers too.
_NEXT_LINE = r"(?:{escape}|(?!-----|{escape}).){{0,160}}?([A-Za-z0-9+/]{{40,}}={{0,2}})"
_FORWARDS = re.compile(_NEXT_LINE.format(escape=r"\\[rn]"), re.DOTALL)
_LAST_LINE = re.compile(r"(?:\\[rn]|[^A-Za-z/]){1,40}?([A-Za-z0-9+/]{2,39}={0,2})(?:\\[rn]|[^A-Za-z]){0,40}-----END")
_WHOLE_LINE = re.compile(r"[A-Za-z0-9+/]{60,}")


def key_lines(text: str, landmark: int, after: int) -> list[tuple[int, int]]:
    """Return the spans of the key whose first or last line has a landmark from `landmark` to `after`."""
    opening = _OPENING.search(text, max(landmark - 40, 0), landmark)
    if opening is None:
        return []
    spans = _lines_from(text, after) if opening[1] == "BEGIN" else _lines_before(text, opening.start())
    # Code that merely names the header may be followed by a long name or path.
    body = "".join(text[start:end] for start, end in spans)
    return spans if len(body) >= _SHORTEST_KEY and re.search(r"\d", body) else []


def _lines_from(text: str, position: int) -> list[tuple[int, int]]:
    spans = []
    while line := _FORWARDS.match(text, position):
        spans.append(line.span(1))
        position = line.end()
    if spans and (last := _LAST_LINE.match(text, position)):
        spans.append(last.span(1))
    return spans


def _lines_before(text: str, end: int) -> list[tuple[int, int]]:
    """Return the lines of a key whose beginning is out of sight, as in a hunk that starts in its middle."""
    floor = max(end - _LONGEST_KEY, 0)
    floor = max(floor, text.rfind("-----", floor, end))
    if text.startswith("KEY-----", floor - 3) or text.startswith("BLOCK-----", floor - 5):
        return []
    first = end
    for line in reversed(list(_WHOLE_LINE.finditer(text, floor, end))):
        if first - line.end() > 100:
            break
        first = line.start()
    return _lines_from(text, first) if first < end else []
