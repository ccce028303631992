from sakura.records.review import Finding
from sakura.review.quotes import Source
from sakura.review.surroundings import surroundings
from tests.scenarios.code import edited

OLD = [f"line {number}" for number in range(1, 201)]


def test_a_second_look_sees_what_was_removed_beside_the_finding_and_nothing_far_from_it():
    diff, file = edited(OLD, {60: ["new"], 120: []})
    source = Source(enumerate(file.lines, 1))
    finding = Finding(id="", path="a.py", line=60, end_line=60, severity="major", title="T", body="B")
    shown = surroundings(finding, diff, source)
    assert "40 line 40\n" in shown and "60-line 60\n60+new\n" in shown and "line 120" not in shown
    assert surroundings(finding, None, source).startswith("## a.py (not part of the change)")


def test_a_second_look_sees_the_whole_function_of_a_finding_and_not_its_neighbours():
    old = [line for name in "abc" for line in (f"def {name}():", *[f"    {name} += 1"] * 49)]
    diff, file = edited(old, {90: ["    b = None"]})
    finding = Finding(id="", path="a.py", line=90, end_line=90, severity="major", title="T", body="B")
    rows = surroundings(finding, diff, Source(enumerate(file.lines, 1)), file).splitlines()
    assert (rows[1], rows[2], rows[-1]) == ("@@ b", "51 def b():", "100     b += 1")
