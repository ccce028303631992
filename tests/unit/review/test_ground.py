import pytest

from sakura.change.diff import FileDiff, Hunk, Line
from sakura.ports.snapshots import HeldSnapshot
from sakura.review.answers import Claim
from sakura.review.ground import ground, read_sides

CODE = "def mean(xs):\n    total = sum(xs)\n\n    count = len(xs)\n    return total / count\n\n\nprint(total / count)\n"
REMOVED = Hunk(lines=(Line("-", 2, None, "    if not xs:"), Line("-", 3, None, "        return 0")))


async def grounded(content=CODE, **fields):
    claim = {"path": "a.py", "line": 5, "quote": "return total / count", "severity": "major", "title": "T", "body": "B"}
    diffs = {"a.py": FileDiff(path="a.py", status="modified", hunks=(REMOVED,))}
    return ground(Claim(**claim | fields), await read_sides(HeldSnapshot({"a.py": content}), diffs, ["a.py"]))


@pytest.mark.parametrize(
    "fields",
    [
        {"quote": "total // count"},
        {"quote": "  "},
        {"quote": "```py" + "\n" * 60_000},
        {"path": "b.py"},
        {"path": "../a.py"},
    ],
)
async def test_a_quote_that_is_not_in_the_file_is_dropped(fields):
    assert await grounded(**fields) is None


@pytest.mark.parametrize(
    ("fields", "lines"),
    [
        ({"line": 40}, (5, 5)),
        ({"line": -1, "end_line": 900}, (5, 5)),
        ({"quote": "total / count", "line": 7}, (8, 8)),
        ({"quote": "4+    count = len(xs)\n5+    return total/count"}, (4, 5)),
        ({"quote": "```python\ntotal = sum(xs)\ncount = len(xs)\n```", "line": 2}, (2, 4)),
        ({"quote": "total = sum(xs)\n...\nreturn total / count", "line": 2}, (2, 5)),
        ({"line": 4, "end_line": 5}, (4, 5)),
        ({"path": "./a.py"}, (5, 5)),
        ({"path": "b/a.py"}, (5, 5)),
    ],
)
async def test_a_finding_sits_where_its_quote_is(fields, lines):
    finding = await grounded(**fields)
    assert (finding.path, finding.line, finding.end_line) == ("a.py", *lines)


async def test_crlf_and_form_feeds_do_not_shift_lines():
    assert (await grounded(CODE.replace("\n\n", "\n\f\n", 1).replace("\n", "\r\n"), line=1)).line == 5


async def test_removed_code_is_found_in_the_old_file_and_gets_no_suggestion():
    finding = await grounded(quote="if not xs:\n    return 0", line=2, suggestion="    pass")
    assert (finding.deleted, finding.line, finding.end_line, finding.suggestion) == (True, 2, 3, None)


@pytest.mark.parametrize(
    ("fields", "suggestion"),
    [
        ({"suggestion": "    return total / (count or 1)\n"}, "    return total / (count or 1)"),
        ({"suggestion": "return total / (count or 1)"}, "    return total / (count or 1)"),
        ({"suggestion": "```py\n    return 0\n```"}, "    return 0"),
        ({"suggestion": "if count:\n    return 1\nreturn 0"}, "    if count:\n        return 1\n    return 0"),
        ({"suggestion": "    return 0", "line": 9, "end_line": 9}, "    return 0"),
        ({"suggestion": "if count:\n    return 1"}, None),
        ({"suggestion": "total / (count or 1)", "quote": "total / count"}, None),
        ({"suggestion": "    return 0", "line": 20, "end_line": 23}, None),
        ({"suggestion": "    return total / count"}, None),
        ({"suggestion": ""}, None),
    ],
)
async def test_a_suggestion_is_kept_only_if_it_applies_cleanly(fields, suggestion):
    assert (await grounded(**fields)).suggestion == suggestion


async def test_a_latin_1_file_gets_a_finding_and_no_suggestion_that_would_corrupt_it():
    finding = await grounded("name = 'café'\n".encode("latin-1"), quote="name = 'café'", suggestion="name = 'thé'")
    assert (finding.line, finding.suggestion) == (1, None)
