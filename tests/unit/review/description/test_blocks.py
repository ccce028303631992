import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sakura.review.description.blocks import authors_text, with_blocks

START, END = "<!-- sakura-ai-summary-start -->", "<!-- sakura-ai-summary-end -->"
BOTH = {"summary": "Adds a cart.", "depgraph": "```mermaid\ngraph TD\n```"}


def block(text):
    return f"{START}\n{text}\n{END}"


@example(["1. ```sh\n   make test\n   ```\n"])
@given(st.lists(st.sampled_from(["a", "中", " ", "\n", "\r\n", "```", "~~~", "`", "> ", "- ", "\\1"]), max_size=12))
def test_the_authors_text_comes_first_byte_for_byte_and_a_second_run_changes_nothing(pieces):
    text = "".join(pieces)
    once = with_blocks(text, BOTH)
    assert once.startswith(text)
    assert once.count(START) == once.count("<!-- sakura-ai-depgraph-start -->") == 1
    assert with_blocks(once, BOTH) == once


def test_a_block_is_replaced_where_it_stands():
    assert with_blocks(f"Top\r\n{block('old')}\r\nBottom ", {"summary": "new"}) == f"Top\r\n{block('new')}\r\nBottom "


def test_a_description_saved_by_a_browser_needs_no_write():
    saved = with_blocks("Hello", BOTH).replace("\n", "\r\n")
    assert with_blocks(saved, BOTH) == saved


def test_a_doubled_block_becomes_one():
    assert with_blocks(f"{block('a')} mine {block('b')}", {"summary": "c"}) == f"{block('c')} mine "


@pytest.mark.parametrize("orphan", [START, END])
def test_with_half_a_pair_of_markers_no_text_is_lost(orphan):
    written = with_blocks(f"before {orphan} after", {"summary": "new"})
    assert written == f"before  after\n\n{block('new')}"


def test_text_between_a_lone_start_and_a_later_block_is_the_authors():
    assert with_blocks(f"{START} mine {block('old')}", {"summary": "new"}) == f" mine {block('new')}"


@pytest.mark.parametrize(
    "shown",
    [f"```\n{block('example')}\n```", f"between `{START}` and `{END}`", f"So:\n\n    {START}\n    mine\n    {END}"],
)
def test_markers_that_the_author_shows_as_code_are_left_alone(shown):
    assert with_blocks(shown, {"summary": "new"}) == f"{shown}\n\n{block('new')}"


def test_the_graph_and_then_the_summary_give_way_to_the_size_limit():
    long = "x" * 64_000
    written = with_blocks(long, {"summary": "word " * 1000, "depgraph": "g" * 3000})
    assert written.startswith(long) and len(written) <= 65_536
    assert "word word" in written and "depgraph" not in written
    assert with_blocks("x" * 65_530, BOTH) == "x" * 65_530


def test_the_model_gets_the_description_without_our_blocks():
    assert authors_text(with_blocks("Mine, with `code`.", BOTH)) == "Mine, with `code`."
