from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from sakura.text.packing import pack


@given(st.lists(st.integers(0, 15)))
def test_groups_keep_every_item_in_order_and_only_a_lone_one_is_over_the_limit(sizes):
    groups = list(pack(sizes, int, 10))
    assert [size for group in groups for size in group] == sizes
    assert all(sum(group) <= 10 or len(group) == 1 for group in groups)
    assert all(sum(group) + following[0] > 10 for group, following in pairwise(groups))


def test_a_group_can_be_held_to_a_number_of_items():
    assert list(pack([1, 1, 1], int, 10, most=2)) == [[1, 1], [1]]
    assert list(pack([9, 9, 9], int, 10, least=2)) == [[9, 9], [9]]
