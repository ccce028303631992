import pytest

from sakura.change.diff import FileDiff
from sakura.change.patch import parse_patch
from sakura.review.fingerprints import any_file_left, fingerprint, unseen


def diff(patch, path="a.py", base="first"):
    return FileDiff(path=path, status="modified", hunks=parse_patch(patch), old_blob=base)


SEEN = [fingerprint(diff("@@ -1,3 +1,4 @@\n far\n before\n+check()\n after"))]


@pytest.mark.parametrize(
    ("patch", "is_new"),
    [
        ("@@ -7,3 +9,4 @@\n other\n before\n+check()\n after", False),
        ("@@ -1,3 +1,4 @@\n far\n edited\n+check()\n after", True),
        ("@@ -1,3 +1,4 @@\n far\n before\n+check()\n edited", True),
        ("@@ -1,3 +1,4 @@\n far\n before\n+ check()\n after", True),
        ("@@ -80,2 +80,3 @@\n somewhere\n+check()\n else", True),
    ],
)
def test_a_rebase_is_no_new_diff_but_an_edit_or_a_move_is(patch, is_new):
    assert bool(unseen([diff(patch, base="rebased")], SEEN)) == is_new


def test_on_the_same_base_a_move_between_places_that_look_alike_is_a_new_diff():
    assert unseen([diff("@@ -41,3 +41,4 @@\n far\n before\n+check()\n after")], SEEN)


@pytest.mark.parametrize(
    ("heading", "above", "below", "is_new"),
    [
        ("def a():", "x", "y", False),
        ("def a():", "z", "y", False),
        ("def a():", "z", "z", True),
        ("def b():", "x", "y", True),
    ],
)
def test_between_blank_lines_the_next_ones_and_the_function_tell_the_place(heading, above, below, is_new):
    patch = "@@ -5,4 +5,5 @@ {}\n     {}\n \n+    check()\n \n     {}"
    seen = [fingerprint(diff(patch.format("def a():", "x", "y")))]
    assert bool(unseen([diff(patch.format(heading, above, below), base="rebased")], seen)) == is_new


@pytest.mark.parametrize(("after", "is_new"), [("after", False), ("def other():", True)])
def test_a_fingerprint_of_the_first_format_is_still_read(after, is_new):
    assert bool(unseen([diff(f"@@ -1,3 +1,4 @@\n far\n before\n+check()\n {after}")], ["f0deddf449a1eb6df3"])) == is_new


def test_a_file_has_left_only_when_its_path_has():
    assert not any_file_left([diff("@@ -0,0 +1 @@\n+x")], SEEN)
    assert any_file_left([diff("@@ -0,0 +1 @@\n+x", "b.py")], SEEN)
