import pytest
from hypothesis import given
from hypothesis import strategies as st

from sakura.change.diff import FileDiff, Hunk, Line
from sakura.change.render import render_diff
from sakura.model.tokens import estimate
from sakura.review.batches import CAREFUL_TOKENS, halves, plan_batches


def added(path, count, text="value = compute(value) + 1"):
    lines = tuple(Line("+", None, number, text) for number in range(1, count + 1))
    return FileDiff(path=path, status="added", hunks=(Hunk(lines=lines),))


def size(batch):
    return sum(estimate(render_diff(piece)) for piece in batch.pieces)


def shown(batches):
    return sorted((piece.path, line.new) for batch in batches for piece in batch.pieces for line in piece.lines)


@given(st.lists(st.integers(1, 400), max_size=20), st.integers(1, 6), st.sampled_from(["x = 1", "总计 = 价格 * 数量"]))
def test_every_line_is_in_one_batch_that_fits_or_its_file_is_listed(counts, most, text):
    diffs = [added(f"d{index % 3}/f{index}.py", count, text) for index, count in enumerate(counts)]
    batches = plan_batches(diffs, [], 3000, most)
    listed = {path for batch in batches for path in batch.listed}
    assert len(batches) <= most
    assert all(size(batch) <= 3600 for batch in batches)
    every = sorted((diff.path, line.new) for diff in diffs for line in diff.lines if diff.path not in listed)
    assert [place for place in shown(batches) if place[0] not in listed] == every


def test_a_huge_window_still_gets_batches_that_can_be_read_with_care():
    batches = plan_batches([added(f"f{index}.py", 200) for index in range(40)], [], 900_000, 16)
    assert len(batches) > 1 and all(size(batch) <= CAREFUL_TOKENS for batch in batches)


def test_batches_grow_before_any_file_is_left_to_the_compact_diff():
    diffs = [added(f"f{index}.py", 50) for index in range(12)]
    room = estimate(render_diff(diffs[0])) * 18 // 5
    assert not any(batch.listed for batch in plan_batches(diffs, [], room, 3))


def test_files_that_import_each_other_share_a_batch_across_folders():
    diffs = [added(path, 50) for path in ("api/a.py", "api/b.py", "core/c.py", "web/d.py")]
    batches = plan_batches(diffs, [("web/d.py", "api/a.py")], estimate(render_diff(diffs[0])) * 5 // 2, 16)
    assert sorted(sorted(batch.paths) for batch in batches) == [["api/a.py", "web/d.py"], ["api/b.py", "core/c.py"]]


def test_halving_loses_no_line_and_comes_to_an_end():
    (batch,) = plan_batches([added("a.py", 300)], [], 100_000, 16)
    assert shown(halves(batch)) == shown([batch])
    assert halves(plan_batches([added("a.py", 2)], [], 100_000, 16)[0]) == []


@pytest.mark.parametrize(
    ("code", "test"),
    [
        ("app/line_item.rb", "spec/line_item_spec.rb"),
        ("main/Cart.java", "test/CartTests.java"),
        ("cart/__init__.py", "tests/test_cart.py"),
        ("src/cart.ts", "zz/cart.test.tsx"),
    ],
)
def test_a_file_shares_a_batch_with_its_test_sooner_than_with_another_that_uses_it(code, test):
    diffs = [added(path, 50) for path in (code, f"{code.partition('/')[0]}/user.x", test)]
    batches = plan_batches(diffs, [(diffs[1].path, code)], estimate(render_diff(diffs[0])) * 5 // 2, 16)
    assert sorted([code, test]) in [sorted(batch.paths) for batch in batches]
