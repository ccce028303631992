import pytest

from sakura.local.fixes import apply_fixes
from sakura.records.review import Finding
from sakura.review.quotes import Source, Span
from sakura.text.secrets import mask
from sakura.text.translation import Speaker
from tests.scenarios.secrets import token

TEXT = "a = 1\nb = 2\nc = 3\n"


def finding(line, quote, suggestion, id_="f", path="a.py"):
    told = {"severity": "major", "title": "Wrong", "body": "", "quote": quote, "suggestion": suggestion}
    return Finding(id=id_, path=path, line=line, end_line=line + quote.count("\n"), **told)


@pytest.fixture
def fix(tmp_path):
    def fix(now, *findings, reviewed=TEXT):
        """Return the file after the fixes, and the reasons for what was skipped."""
        (tmp_path / "a.py").write_bytes(now if isinstance(now, bytes) else now.encode())
        source = Source(enumerate(reviewed.splitlines(), 1))
        around = {f.id: source.around(Span(f.line, f.end_line)) for f in findings}
        done = apply_fixes(tmp_path.resolve(), findings, around, Speaker(), dry_run=False)
        return (tmp_path / "a.py").read_bytes().decode("latin-1"), " ".join(each.reason for each in done.skipped)

    return fix


def test_several_suggestions_apply_to_lines_that_have_moved(fix):
    findings = finding(1, "a = 1", "a = 0\nz = 0", "one"), finding(3, "c = 3", "", "two")
    assert fix("# new\n" + TEXT + "\n", *findings)[0] == "# new\na = 0\nz = 0\nb = 2\n\n"


def test_each_line_keeps_its_own_end(fix):
    findings = finding(1, "a = 1", "a = 0\ny = 0", "one"), finding(3, "c = 3", "c = 0\nz = 0", "two")
    assert fix("a = 1\nb = 2\r\nc = 3", *findings) == ("a = 0\ny = 0\nb = 2\r\nc = 0\r\nz = 0", "")


@pytest.mark.parametrize(
    ("now", "found", "reason"),
    [
        (TEXT.replace("2", "22"), finding(2, "b = 2", "b = 0"), "have changed"),
        ("if a:\n    b = 2\n", finding(2, "b = 2", "b = 0"), "have changed"),
        ("x = 1\ny = 1\nb = 2\nz = 1\n", finding(2, "b = 2", "b = 0"), "have changed"),
        (TEXT, finding(2, "b = 2", "b = (0"), "no longer parse"),
        (TEXT, finding(2, "b = 2", None), "no suggestion"),
        (TEXT, finding(2, "b = 2", mask(f"b = '{token()}'")), "masked credential"),
        (TEXT, finding(2, "b = 2", "b = 0", path="gone.py"), "is gone"),
        ("a = 1\nb = 0\nc = 3\n", finding(2, "b = 2", "b = 0"), "applied already"),
        ("a = 1\nassert a\nb = 2\nc = 3\n", finding(2, "b = 2", "assert a\nb = 2"), "applied already"),
        (TEXT + "# Größe für Käse und Süßes\n", finding(2, "b = 2", "b = '总'"), "holds characters"),
    ],
)
def test_a_suggestion_that_is_not_safe_changes_nothing(fix, now, found, reason):
    after, why = fix(now.encode("latin-1"), found)
    assert after == now and reason in why


def test_of_two_suggestions_for_one_line_the_first_wins(fix):
    after, why = fix(TEXT, finding(2, "b = 2", "b = 0", "one"), finding(2, "b = 2\nc = 3", "c = 0", "two"))
    assert after == "a = 1\nb = 0\nc = 3\n" and "same lines" in why


def test_nothing_is_written_through_a_link(fix, tmp_path):
    (tmp_path / "link.py").symlink_to("a.py")
    after, why = fix(TEXT, finding(2, "b = 2", "b = 0", path="link.py"))
    assert after == TEXT and "symbolic link" in why
