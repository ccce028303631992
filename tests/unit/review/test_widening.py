from hypothesis import given
from hypothesis import strategies as st

from sakura.review.batches import tokens_of
from sakura.review.related.names import text_before
from sakura.review.widening import widened
from tests.scenarios.code import edited

LENGTHS = {"short": 30, "other": 30, "long": 140}
OLD = [
    line
    for name, count in LENGTHS.items()
    for line in (f"def {name}():", *(f"    {name}({n})" for n in range(count - 1)))
]
EDITS = st.dictionaries(
    st.sampled_from([1, 2, 30, 31, 60, 120, 199, 200]), st.lists(st.just("    new()"), max_size=2), min_size=1
)


def wide(diff, file, tokens, piece=None):
    return widened([piece or diff], {"a.py": diff}, {"a.py": file}, tokens)[0]


def numbers(diff):
    return [line.new for line in diff.lines if line.new]


@given(EDITS, st.sampled_from([0, 50, 400, 10_000]))
def test_wider_hunks_keep_every_changed_line_show_the_file_as_it_is_and_keep_to_the_budget(edits, tokens):
    diff, file = edited(OLD, edits)
    wider = wide(diff, file, tokens)
    assert [line for line in wider.lines if line.sign != " "] == [line for line in diff.lines if line.sign != " "]
    assert numbers(wider) == sorted({*numbers(wider), *numbers(diff)})
    assert all(file.lines[line.new - 1] == line.text for line in wider.lines if line.new)
    assert tokens_of(wider) <= tokens_of(diff) + tokens + 10 * len(wider.hunks)


@given(EDITS)
def test_the_old_file_is_worked_out_from_its_diff(edits):
    diff, file = edited(OLD, edits)
    assert text_before(diff, file.lines) == "\n".join(OLD)


def test_a_hunk_is_shown_inside_its_whole_function_and_no_other():
    assert numbers(wide(*edited(OLD, {15: ["    new()"], 150: []}), 10_000)) == [*range(1, 31), *range(61, 200)]


def test_a_function_that_is_too_long_for_the_budget_shows_its_signature_and_the_lines_nearby():
    shown = wide(*edited(OLD, {15: ["    new()"], 150: ["    new()"]}), 500)
    assert numbers(shown) == [*range(1, 31), 61, *range(138, 163)]
    assert shown.hunks[-1].heading == "long"


def test_a_line_that_another_batch_changes_is_not_shown_as_unchanged():
    diff, file = edited(OLD, {70: ["    first()"], 150: ["    second()"]})
    piece = diff.model_copy(update={"hunks": diff.hunks[:1]})
    assert 150 not in numbers(wide(diff, file, 10_000, piece))
