from contextlib import suppress
from datetime import date

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from sakura.errors import InputError
from sakura.memory.entries.entry import parse_entry
from sakura.ports.snapshots import HeldSnapshot
from sakura.settings.layers import Layers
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


VALID = ["a: |\n  TODO：删除\n  if x:\n  \ty\n  \u3000z\n", "a:\n  TODO：删除\n", "a: 'x\n\n  TODO：删除'\n"]


@pytest.mark.parametrize("text", VALID)
def test_valid_yaml_is_never_altered(text):
    assert load_yaml(text) == yaml.safe_load(text)


@given(st.lists(st.sampled_from(["TODO：删除", "a:b", "\n", "\t", " ", "\xa0", "\u3000", "- ", "#"])).map("".join))
def test_any_text_that_was_written_as_yaml_comes_back(text):
    for style in (None, "|", ">", "'"):
        assert load_yaml(yaml.safe_dump({"a": [{"b": text}]}, allow_unicode=True, default_style=style)) == {
            "a": [{"b": text}]
        }


def test_a_mistake_elsewhere_does_not_alter_a_block_of_text():
    assert load_yaml(f"b：1\n{VALID[0]}c：2") == {"b": 1, **yaml.safe_load(VALID[0]), "c": 2}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a：1", {"a": 1}),
        ("a:1\nb:2", {"a": 1, "b": 2}),
        ("a：Note: use UTC", {"a": "Note: use UTC"}),
        ("a:\n\u3000b: 1", {"a": {"b": 1}}),
        ("a: |\n\tx\n\tTODO：删除\nb: 1", {"a": "x\nTODO：删除\n", "b": 1}),
        ("a: |\n  \tx\n  \ty\n", {"a": "x\ny\n"}),
    ],
)
def test_a_mistyped_key_is_still_a_key(text, expected):
    assert load_yaml(text) == expected


async def test_mistyped_keys_under_a_section_of_the_settings_are_read():
    config = HeldSnapshot({".sakura/config.yml": "sakura_memory:\n  consolidation:\n    interval：7\n"})
    resolved = await Layers().resolve(config)
    assert (resolved.settings.sakura_memory.consolidation.interval, resolved.warnings) == (7, ())


@pytest.mark.parametrize(
    ("evidence", "quote"),
    [("- path: a.py\n  quote: |-\n    TODO：删除\n    \tx", "TODO：删除\n\tx"), ("  path：a.py\n  quote：x", "x")],
)
def test_the_evidence_of_an_entry_is_read_as_it_was_meant(evidence, quote):
    entry = parse_entry(".sakura/entries/a.md", f"---\nevidence:\n{evidence}\n---\nText.")
    assert [(item.path, item.quote) for item in entry.evidence] == [("a.py", quote)]
