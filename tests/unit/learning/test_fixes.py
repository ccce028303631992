import pytest

from sakura.learning.fixes import EditedFile, find_fixes

BEFORE = "def load(order):\n    colour = 'red'\n    size = 1\n    total = order.price\n    label = 'a'\n    return 0\n"


def fixes(old, new, said="This can be missing.", **others):
    files = [EditedFile.of("a.py", BEFORE, BEFORE.replace(old, new))]
    files += [EditedFile.of(f"{name}.py", "", text) for name, text in others.items()]
    return find_fixes(files, said, "a.py", 4)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("order.price", "order.price or 0", "This can be missing."),
        ("    total", "    check()\n    total", "This can be missing."),
        ("    colour", "    assert order.price\n    colour", "这里可能为空"),
        ("    return 0", "    return rounded(0)", "We round money."),
    ],
)
def test_an_edit_counts_on_the_line_or_if_it_shares_a_word_with_it_or_the_comment(old, new, said):
    [fix] = fixes(old, new, said)

    assert 4 in fix.criticised


@pytest.mark.parametrize(("old", "new"), [("size = 1", "size = 2"), ("'a'", "'b'"), ("total = ", "total  =  ")])
def test_an_unrelated_edit_nearby_does_not_count(old, new):
    assert fixes(old, new) == ()


def test_other_files_come_likeliest_first_and_unrelated_ones_only_if_the_line_was_left_alone():
    others = {"readme": "Welcome\n", "model": "price = 0\n"}

    assert [fix.path for fix in fixes("", "", **others)] == ["model.py", "readme.py"]
    assert [fix.path for fix in fixes("order.price", "cost(order)", **others)] == ["a.py", "model.py"]
