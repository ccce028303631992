from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sakura.errors import InputError
from sakura.text.yaml import MAX_CHARS, load_yaml

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 9))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeffa: 1\r\nb: 2\rc: 3", {"a": 1, "b": 2, "c": 3}),
        ("a: Note: use UTC  # why\nb: 1", {"a": "Note: use UTC", "b": 1}),
        ('a: "Fast" is wrong\nb: [WIP] later', {"a": '"Fast" is wrong', "b": "[WIP] later"}),
        ("a: `utc_now()` always\nb: @octocat said", {"a": "`utc_now()` always", "b": "@octocat said"}),
        ("a:\n\tb: 1\n\tc:\n\t\t- x", {"a": {"b": 1, "c": ["x"]}}),
        ("a:\n\xa0\xa0b：中文：好", {"a": {"b": "中文：好"}}),
        ("a:1\nb: http://x:1", {"a": 1, "b": "http://x:1"}),
        ("a:\n  - *.md\n  - **/gen\n  - !keep.md\n  - *gen", {"a": ["*.md", "**/gen", "!keep.md", "*gen"]}),
        ('a: [*.md, "x", docs/**]', {"a": ["*.md", "x", "docs/**"]}),
        ("a: {b: 1}\na: {c: 2}", {"a": {"b": 1, "c": 2}}),
        ("on: 010\n4.1: 1:30", {"on": 10, "4.1": "1:30"}),
        ("a: 2026-04-20\nb: 2026-13-45", {"a": date(2026, 4, 20), "b": "2026-13-45"}),
        ("a: &x {b: 1}\nc: {<<: *x, d: 2}", {"a": {"b": 1}, "c": {"b": 1, "d": 2}}),
        ("a: |\n  key:value: text\n", {"a": "key:value: text\n"}),
        ("a: !!python/name:os.system", {"a": "!!python/name:os.system"}),
        ("# nothing", None),
    ],
)
def test_yaml_reads_as_its_writer_meant(text, expected):
    assert load_yaml(text) == expected


@pytest.mark.parametrize("mistake", ["b: [x, y", 'b: "open', "just words", "b: {x: 1]"])
def test_a_mistake_that_could_mean_two_things_is_named_by_its_line(mistake):
    with pytest.raises(InputError, match="line 2 is not valid YAML"):
        load_yaml(f"a: 1\n{mistake}\nc: 3\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#" * (MAX_CHARS + 1), "longer than"),
        ("[" * 50_000, "nest"),
        (LAUGHS, "aliases"),
        (f"a: &a {'x' * 50_000}\nb: [{'*a, ' * 1000}]", "aliases"),
        ("a: &a [*a]", "recursive"),
    ],
    ids=["size", "nesting", "aliases of lists", "aliases of text", "a loop"],
)
def test_a_file_past_a_limit_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        load_yaml(text)


@given(st.lists(st.sampled_from([*"ab:-[]{},&*!|>?'\"#%=. \n\t\0", ": ", "<<", "---", "0x", "._", "1e9"])).map("".join))
def test_any_text_gives_a_value_or_an_input_error(text):
    with suppress(InputError):
        assert isinstance(load_yaml(text), dict | list | str | int | float | None)


def test_a_long_text_is_repaired_fewer_times_than_a_short_one():
    unquoted = "".join(f"key{number}: a: b\n" for number in range(20))
    assert load_yaml(unquoted)["key19"] == "a: b"
    with pytest.raises(InputError, match="more than 11 of its lines"):
        load_yaml(f"# {'x' * 90_000}\n{unquoted}")


def test_a_line_that_quotes_do_not_mend_is_not_quoted_again_and_again():
    with pytest.raises(InputError, match="line 1 is not valid YAML"):
        load_yaml("paths: [a: b: " + "[*a" * 30 + " b]")
