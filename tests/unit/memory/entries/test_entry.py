import codecs
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sakura.errors import InputError
from sakura.memory.entries.entry import Entry, Evidence, format_entry, parse_entry
from tests.scenarios.entries import entries_of

PATH = ".sakura/entries/utc.md"
TEXT = st.text(min_size=1).filter(lambda text: text.strip() and "\0" not in text)
CLEAN = """\
---
name: utc
description: "Time: always with a zone"
type: feedback  # or user, project, reference
category: issues
confidence: 0.9
tags: [time, 时区]
paths: ["billing/**", "*.sql"]
sources: ["https://github.com/acme/shop/pull/41#discussion_r7"]
evidence: [{path: billing/clock.py, quote: "def utc_now("}]
check: {language: python, pattern: "datetime.now()", message: Use utc_now(), severity: major}
pinned: true
created_at: 2026-04-20T00:00:00Z
---
Invoices were dated a day early.

Call `utc_now()`.
"""


def test_every_field_is_read():
    entry = parse_entry(PATH, CLEAN)

    assert (entry.name, entry.type, entry.category, entry.confidence) == ("utc", "feedback", "issues", 0.9)
    assert (entry.tags, entry.paths, entry.pinned) == (("time", "时区"), ("billing/**", "*.sql"), True)
    assert entry.evidence == (Evidence(path="billing/clock.py", quote="def utc_now("),)
    assert entry.check["message"] == "Use utc_now()"
    assert entry.created_at == datetime(2026, 4, 20, tzinfo=UTC)
    assert entry.content == "Invoices were dated a day early.\n\nCall `utc_now()`."


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        pytest.param(
            CLEAN.encode("gb2312"),
            marks=pytest.mark.xfail(strict=True, reason="chardet takes one Chinese word in English text for cp1252"),
        ),
        f"\n\n{CLEAN}\n\n".replace("---\n", "--- \n").encode(),
    ],
    ids=["crlf", "cr", "bom", "utf-16", "gb2312", "stray blanks"],
)
async def test_an_entry_reads_the_same_however_it_was_saved(saved):
    assert (await entries_of({PATH: saved})).entries == [parse_entry(PATH, CLEAN)]


async def test_an_entry_written_in_chinese_reads_the_same_in_gbk():
    text = CLEAN.replace("Invoices were dated a day early.", "发票的日期早了一天，因为没有带时区。")
    assert (await entries_of({PATH: text.encode("gbk")})).entries == [parse_entry(PATH, text)]


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("type: feedback", "Type: Feedback"),
        ("category: issues", "CATEGORY: ISSUES"),
        ("category: issues", "category：issues"),
        ("[time, 时区]", "time, 时区"),
        ("[time, 时区]", "time，时区"),
        ("[time, 时区]", "\n\t- time\n\t- 时区"),
        ("0.9", '"0,9"'),
        ("0.9", "0,9"),
        ("0.9", "90%"),
        ("0.9", "０，９"),
        ("type: feedback", "type: ｆｅｅｄｂａｃｋ"),
        ("2026-04-20T00:00:00Z", "2026-04-20"),
        ("2026-04-20T00:00:00Z", "2026/4/20"),
        ("2026-04-20T00:00:00Z", "'2026-04-20 08:00+08:00'"),
        ("created_at", "createdAt"),
        ('"Time: always with a zone"', "Time: always with a zone"),
        ('["billing/**", "*.sql"]', "billing/**, *.sql"),
        ('["billing/**", "*.sql"]', '"{billing/**,*.sql}"'),
        ('["billing/**", "*.sql"]', r"[.\billing\**, *.sql]"),
        ('[{path: billing/clock.py, quote: "def utc_now("}]', '{Path: billing/clock.py, Quote: "def utc_now("}'),
        ("pinned: true", "pinned: 'Yes'"),
    ],
)
def test_an_entry_reads_the_same_however_it_was_typed(clean, typed):
    assert parse_entry(PATH, CLEAN.replace(clean, typed)) == parse_entry(PATH, CLEAN)


@pytest.mark.parametrize("header", ["", "---\n---\n", "---\nname:\ntype: ''\ncategory:\nconfidence:\ntags:\n---\n"])
def test_only_the_text_is_required(header):
    entry = parse_entry(PATH, f"{header}Use UTC.")

    assert (entry.name, entry.type, entry.category, entry.confidence) == ("utc", "project", "conventions", 1)
    assert entry.content == "Use UTC."
    assert not entry.learned


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\ncategory: style\n---\nx", "conventions, patterns, issues, decisions, not 'style'"),
        ("---\nconfidence: 90\n---\nx", "confidence: must be a number from 0 to 1, not 90"),
        ("---\nconfidence: .nan\n---\nx", "from 0 to 1"),
        ("---\nconfidence: true\n---\nx", "from 0 to 1"),
        ("---\nupdated_at: 04/05/2026\n---\nx", "year first"),
        ("---\ntype: user\nType: project\n---\nx", "type twice"),
        ("---\nname: a\ntags: [a\n---\nx", "line 3"),
        ("---\npaths: a*b*c*d*e*f*g*h*i*j\n---\nx", "not a pattern that .gitignore takes"),
        ("Use UTC.".encode("utf-16-le").decode(), "give it as UTF-8"),
        ("---\n- a\n---\nx", "key: value"),
        ("---\nname: a\nx", "no second ---"),
        ("---\nname: a\n---\n", "needs some text"),
        ("<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n", "merge conflict"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_entry(PATH, text)


def test_unknown_keys_survive_a_rewrite():
    unknown = "Owner:\n- team: 支付  # ask first\nsince: 1.10\ncountry: NO\nfirst: &x [1]\n"

    rewritten = format_entry(parse_entry(PATH, CLEAN.replace("pinned", f"{unknown}again: *x\npinned")))

    assert f"{unknown}again: [1]\n" in rewritten
    assert format_entry(parse_entry(PATH, rewritten)) == rewritten


@given(TEXT, st.lists(TEXT, max_size=3))
def test_any_text_survives_being_written_and_read(text, tags):
    entry = Entry.of(name=text, description=text, tags=tags, content=f"---\n{text}", file=PATH)

    assert parse_entry(PATH, format_entry(entry)) == entry


@given(st.text(alphabet="-:[]{},'\"\n *&!#01a", max_size=30), st.sampled_from(sorted(Entry.model_fields)))
def test_no_header_causes_anything_but_an_entry_or_a_message(value, key):
    try:
        entry = parse_entry(PATH, f"---\n{key}: {value}\n---\ntext")
    except InputError as error:
        assert str(error)
    else:
        assert entry.as_json()["content"] == entry.content


def test_comments_in_the_header_outlast_a_rewrite():
    header = "# Ask the team.\nconfidence: 0.9  # a guess\npaths:\n  - a/**  # for now\ntags: []  # none\n# The end.\n"
    entry = parse_entry(PATH, f"---\ndescription: 'As in #12'\n{header}---\nText")

    written = format_entry(entry.model_copy(update={"confidence": 0.5}))

    again = parse_entry(PATH, written)
    assert (again.confidence, again.paths, again.description) == (0.5, ("a/**",), "As in #12")
    assert all(
        written.count(f"# {words}") == 1 for words in ("Ask the team.", "a guess", "for now", "none", "The end.")
    )


@pytest.mark.parametrize(
    ("old", "new", "learned"),
    [
        ("Use UTC", "Use local time", False),
        ("Zones", "Clocks", False),
        ("UTC in", "*UTC*\nin", True),
        ("0.7", "0.8", True),
    ],
)
def test_rewording_one_of_sakuras_entries_makes_it_a_persons(old, new, learned):
    written = format_entry(Entry(content="Use UTC in billing.", description="Zones", confidence=0.7, author="sakura"))

    edited = parse_entry(PATH, written.replace(old, new))

    assert edited.learned == parse_entry(PATH, format_entry(edited)).learned == learned
