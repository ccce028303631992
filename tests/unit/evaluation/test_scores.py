import pytest

from sakura.evaluation.scores import Figure


@pytest.mark.parametrize(
    ("hits", "n", "interval"), [(5, 10, (0.2366, 0.7634)), (0, 5, (0, 0.4345)), (5, 5, (0.5655, 1))]
)
def test_a_share_has_wilsons_interval(hits, n, interval):
    assert Figure.share(hits, n) == Figure(value=hits / n, interval=interval, n=n)


def test_nothing_measured_is_unknown_and_one_case_has_no_interval():
    assert Figure.share(0, 0) == Figure.mean([]) == Figure(value=None)
    assert Figure.mean([3]) == Figure(value=3, interval=None, n=1)


def test_a_means_interval_narrows_as_cases_are_added():
    few, many = Figure.mean([0, 1, 5] * 2), Figure.mean([0, 1, 5] * 50)

    assert few.interval[0] < many.interval[0] < many.value == 2 < many.interval[1] < few.interval[1]
