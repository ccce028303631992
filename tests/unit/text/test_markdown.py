import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sakura.records import Stored
from sakura.text.markdown import code, defuse, fence, inline, marker, plain, read_marker

GITHUB = MarkdownIt("commonmark").enable("table")
PIECES = ["@bob", "![a](http://x/y.png)", "<img src=x>", "`", "``", "```", "~~~", "\n", "\n\n", " ", "    ", "\\", "|"]
PIECES += ["\n|-|-|\n", "> ", "- ", "&#64;bob", "<!-- sakura:finding x -->", "fixes #12", "word", "!", "[a]", "(", "\r"]
hostile = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


class Note(Stored):
    text: str


def outside_code(markdown):
    return re.sub(r"<code.*?</code>", " ", GITHUB.render(markdown), flags=re.DOTALL)


@example("See [a](`) @bob ![](http://x/y.png) `", defuse)
@given(hostile, st.sampled_from([defuse, inline, plain]))
def test_nobody_is_notified_nothing_is_loaded_and_no_marker_is_forged(text, make_safe):
    safe = make_safe(text)
    assert not re.search(r"@bob|<img|#12", outside_code(safe))
    assert "<!-- sakura" not in safe
    assert "fixes #12" not in safe


@given(hostile)
def test_defused_text_never_swallows_what_follows_it(text):
    assert GITHUB.render(f"{defuse(text)}\n\n**ours**").endswith("<p><strong>ours</strong></p>\n")


@pytest.mark.parametrize(
    "text",
    ["Fixes #12", "closes: acme/shop#3", "resolved https://github.com/a/b/issues/4", "`fix #1`", "**Fixes** GH-7"],
)
def test_a_closing_keyword_closes_nothing_even_as_a_commit_message(text):
    assert not re.search(r"(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?)\b", defuse(text))


def test_formatting_and_code_survive():
    text = "Use **`@cache`** on `List<T>`, which fixes it:\n\n```python\n@cache\ndef f(): return a < b  # 1\n```"
    assert defuse(text) == text


@pytest.mark.parametrize("text", ["fix" + "." * 60_000, "fix-" * 15_000], ids=["dots", "repeats"])
def test_long_runs_that_only_look_like_a_closing_keyword_stay(text):
    assert defuse(text) == text


def test_a_models_own_suggestion_block_cannot_be_applied():
    assert defuse("```suggestion\nrm()\n```") == "```text\nrm()\n```"


def test_a_suggestion_that_holds_backticks_is_one_block_kept_to_the_letter():
    text = 'doc = """\n```\nfixes #1\n```\n"""'
    (block,) = GITHUB.parse(fence(text, "suggestion"))
    assert (block.info, block.content) == ("suggestion", text + "\n")


@pytest.mark.parametrize("text", ["a_b_c *d* [e](f) <g> &amp; \\", "# 1. | ~x~ `y`", "文档/a b.py", "`x"])
def test_plain_text_and_code_read_as_they_were_given(text):
    for written in (plain(text), code(text)):
        tokens = GITHUB.parseInline(written)[0].children
        assert "".join(token.content for token in tokens) == text


def as_read(markdown):
    tokens = MarkdownIt("commonmark").enable("strikethrough").parseInline(markdown)[0].children
    assert {token.type for token in tokens} <= {"text", "code_inline"}
    return "".join(f"`{token.content}`" if token.type == "code_inline" else token.content for token in tokens)


@pytest.mark.parametrize(
    "title",
    [
        "__init__ leaks",
        "_a_ and a*b*c, *args and **kwargs",
        "~~x~~ &amp; \\* C:\\dir\\_x",
        "`__init__` of _Cart_ in a_b",
    ],
)
def test_a_title_reads_as_it_was_typed(title):
    assert as_read(inline(title)) == title


@pytest.mark.parametrize("make_safe", [inline, defuse])
def test_dollars_and_dunders_are_escaped_outside_code_and_addresses(make_safe):
    assert make_safe("$a$ in __init__, user_id") == r"\$a\$ in \_\_init\_\_, user_id"
    assert make_safe(kept := "`$a$ __init__` https://x.example/__init__.py") == kept


def test_a_note_may_stand_above_a_marker_but_a_quoted_or_later_marker_does_not_count():
    hidden, note = marker("note", Note(text="ours")), Note(text="ours")
    assert read_marker(f"See this.\r\n{hidden}", "note", Note) == note
    for body in (f"> {hidden}", f"```suggestion\n{hidden}\n```", f"{marker('other', note)}\n{hidden}"):
        assert read_marker(body, "note", Note) is None


def test_a_marker_counts_only_at_the_start_of_a_line_and_only_when_whole():
    hidden = marker("note", Note(text="--> 中文"))
    assert read_marker(f"{hidden}\r\n\r\nHello", "note", Note) == Note(text="--> 中文")
    assert read_marker(f"Quoting: {hidden}", "note", Note) is None
    assert read_marker(hidden, "other", Note) is None
    assert read_marker(hidden[:25] + hidden[29:], "note", Note) is None


def test_thousands_of_quotations_with_no_blank_line_between_them_are_kept():
    text = "> -\nA\n=\n" * 3000 + "End"
    assert defuse(text) == text
