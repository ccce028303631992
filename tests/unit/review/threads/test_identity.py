import pytest

from sakura.records.review import Finding
from sakura.review.threads.history import Earlier
from sakura.review.threads.identity import merged, named, recognise


def finding(title="Division by zero on an empty list", line=5, **fields):
    defaults = {"id": "", "path": "a.py", "end_line": line, "severity": "major", "quote": "return total / count"}
    return Finding(title=title, body=title, line=line, **defaults | fields)


def earlier(gone=False):
    old = finding(id="old")
    return Earlier(finding=old, state="open", url="", commit="", posted=old.essence, gone=gone)


def test_one_fault_said_twice_keeps_its_graver_telling_and_two_faults_on_a_line_both_stay():
    graver, other = finding("An empty list divides by zero", severity="critical"), finding("Float loses cents")
    assert merged([finding(), other, graver]) == [graver, other]


def test_chinese_titles_are_compared_too():
    assert len(merged([finding("列表为空时会除以零"), finding("空列表导致除以零"), finding("浮点精度丢失")])) == 2


def test_the_same_words_on_another_line_are_another_finding():
    assert len(merged([finding(), finding(line=9)])) == 2


def test_an_id_depends_on_path_and_code_alone_and_is_never_given_twice():
    (first,), (moved,) = named([finding()], ()), named([finding("Reworded", 50, quote="  return total/count")], ())
    assert first.id == moved.id
    assert len({first.id, *(f.id for f in named([finding(), finding()], [first.id]))}) == 3


@pytest.mark.parametrize(
    ("new", "gone", "same"),
    [
        (finding("Crashes without input"), False, True),
        (finding("Crashes without input", 4, end_line=6), False, True),
        (finding(line=7, quote="count = len(xs)"), False, True),
        (finding("Unrelated", 70, id="old"), True, True),
        (finding("Still fails for an empty basket", 9, quote="return total / count * 100"), True, False),
        (finding("Rounds cents wrongly", quote="return round(total / count)"), True, False),
        (finding(line=70), False, False),
        (finding(line=90, quote="return paid / count"), True, False),
        (finding("SQL injection", severity="critical"), False, False),
        (finding(path="b.py"), False, False),
        (finding("Unrelated", 70, id="invented"), False, False),
    ],
)
def test_a_finding_is_recognised_when_lines_move_or_words_change(new, gone, same):
    assert recognise([new], [earlier(gone)], reworded=True)[0].id == ("old" if same else "")


def test_an_earlier_finding_absorbs_only_its_closest_match():
    assert [f.id for f in recognise([finding("Float loses cents"), finding()], [earlier()])] == ["", "old"]


def test_unlike_words_are_another_finding_once_the_lines_around_them_have_changed():
    disturbed = [earlier().model_copy(update={"disturbed": True})]
    assert [f.id for f in recognise([finding("Crashes without input")], disturbed, reworded=True)] == [""]
    assert [f.id for f in recognise([finding()], disturbed, reworded=True)] == ["old"]


@pytest.mark.parametrize(("severity", "id_"), [("major", "old"), ("critical", "")])
def test_a_closed_finding_never_swallows_a_graver_one_whatever_the_model_says(severity, id_):
    closed = earlier().model_copy(update={"state": "closed"})
    assert recognise([finding(id="old", severity=severity)], [closed])[0].id == id_
