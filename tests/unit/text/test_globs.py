import pytest
from hypothesis import given
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from sakura.agent.reading import reading_tools
from sakura.memory.entries.entry import Entry
from sakura.ports.snapshots import HeldSnapshot
from sakura.text.globs import expand_braces, matcher


@pytest.mark.parametrize("pattern", ["docs", "docs/", "docs/**", "./docs", "docs\\api\\*.md", "*.md", " 指南.md "])
def test_a_pattern_matches_however_people_spell_it(pattern):
    assert matcher([pattern])("docs/api/指南.md")
    assert not matcher([pattern])("src/docs.py")


def test_a_later_pattern_can_take_a_file_back():
    matches = matcher(["*.md", "!README.md"])
    assert (matches("a.md"), matches("README.md")) == (True, False)


@pytest.mark.parametrize("broken", ["!", "[z-a]", "[[:alpha:]]*", "*a" * 30])
def test_a_pattern_that_cannot_be_used_matches_nothing_and_spoils_no_other(broken):
    matches = matcher([broken, "*.md"])
    assert (matches("a" * 40), matches("a.md")) == (False, True)


def test_a_long_name_that_nearly_fits_many_stars_is_judged_at_once():
    matches = matcher(["*-*-*-*-*-*-*.json"])
    assert (matches("-" * 250), matches("-" * 250 + ".json")) == (False, True)


@given(
    st.lists(st.sampled_from(["a", "b", "*a", "*b*a", "?", "[ab]", "a/", "a/**/a"]), min_size=1, max_size=4).map(
        "".join
    ),
    st.from_regex(r"[ab]{1,5}(/[ab]{1,5}){0,2}", fullmatch=True),
)
def test_taking_the_first_place_that_fits_loses_no_match(pattern, path):
    assert matcher([pattern])(path) == GitIgnoreSpec.from_lines([pattern]).match_file(path)


def test_a_bracket_in_a_class_stands_for_itself_with_no_warning(recwarn):
    assert matcher(["[[]slug].tsx"])("pages/[slug].tsx")
    assert not recwarn


def test_every_pair_of_braces_is_expanded():
    assert expand_braces("{src,lib}/*.{ts, tsx}") == ["src/*.ts", "src/*.tsx", "lib/*.ts", "lib/*.tsx"]
    assert expand_braces("{{name}}/a.py") == ["{{name}}/a.py"]
    with pytest.raises(ValueError, match="more than 50 patterns"):
        expand_braces("{a,b}" * 6)


async def test_a_tool_reads_braces_as_an_entry_does():
    glob, snapshot = "{src,lib}/*.{ts,tsx}", HeldSnapshot(dict.fromkeys(["doc/a.ts", "lib/a.tsx", "src/a.ts"], "x"))
    search = next(tool for tool in reading_tools(snapshot, hidden=lambda _: False) if tool.name == "search_in_files")
    assert await search.run(search.arguments(query="x", glob=glob)) == "lib/a.tsx:1: x\nsrc/a.ts:1: x"
    assert list(Entry.of(content="A fact.", paths=glob).paths) == expand_braces(glob)
