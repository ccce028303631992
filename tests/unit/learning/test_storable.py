import pytest
from hypothesis import given
from hypothesis import strategies as st

from sakura.errors import ModelFailed
from sakura.learning.storable import substance, within


@pytest.mark.parametrize("answer", ["", " \n", "I'm sorry, I can't.", "Sorry!", "I cannot help.", "抱歉，我无法完成。"])
def test_nothing_or_an_apology_is_no_answer(answer):
    with pytest.raises(ModelFailed):
        substance(answer)


def test_a_fence_around_the_whole_answer_is_taken_off():
    assert substance("```markdown\n# Shop\n```") == "# Shop"


def test_what_git_cannot_hold_as_text_is_taken_out():
    assert substance("a\0b\ud800").encode() == b"ab?"


def test_long_text_is_cut_at_the_end_of_a_line():
    assert within("first line\nsecond line\nthird line", 28) == "first line\nsecond line\n"


@given(st.text(), st.integers(2, 40))
def test_no_text_passes_its_limit(text, limit):
    assert len(within(text, limit)) <= limit
