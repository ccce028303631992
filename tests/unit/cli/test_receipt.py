import io

import pytest
from rich.cells import cell_len

from sakura.cli.receipt import receipt_view
from sakura.cli.sarif import sarif
from sakura.cli.screen import write
from sakura.records.review import Dropped, FileReceipt, Finding, Receipt, Usage, Withheld
from sakura.text.translation import Speaker

FINDING = Finding(
    id="f1",
    path="文档/a b.py",
    line=12,
    end_line=13,
    severity="major",
    title="The first item is free",
    body="`prices[1:]` drops it.",
    quote="rest = prices[1:]\nreturn sum(rest)",
    suggestion="return sum(prices)",
)
UNREAD = FileReceipt(path="big.py", status="unread", reason="too large")


def receipt(status="complete", **fields):
    return Receipt(status=status, base="a" * 40, head="b" * 40, **fields)


def shown(receipt, language="en", **options):
    stream = io.StringIO()
    write(stream, receipt_view(receipt, Speaker(language), **options))
    return stream.getvalue()


def test_folded_findings_are_a_short_list_until_they_are_asked_for_in_full_with_the_filtered_ones():
    folded, filtered = (FINDING.model_copy(update=fields) for fields in ({"lead": False}, {"title": "A small thing"}))
    short, full = (shown(receipt(findings=[folded], filtered=[filtered]), full=full) for full in (False, True))
    assert "Also worth a look\n  major 文档/a b.py:12-13  The first item is free\n" in short
    assert "drops it" not in short and "A small thing" not in short
    assert full.count("drops it") == 2 and "A small thing" in full.partition("Under min_severity")[2]


def test_a_finding_is_shown_with_its_place_code_and_suggestion():
    assert shown(receipt(findings=[FINDING])).split("\n\n")[1].split("\n") == [
        "┃ MAJOR  The first item is free",
        "┃ 文档/a b.py:12-13",
        "┃",
        "┃   12 │ rest = prices[1:]",
        "┃   13 │ return sum(rest)",
        "┃",
        "┃ `prices[1:]` drops it.",
        "┃",
        "┃ Suggestion:",
        "return sum(prices)",
    ]


def test_the_receipt_accounts_for_files_findings_and_cost():
    text = shown(
        receipt(
            files=[
                FileReceipt(path="a.py", status="reviewed"),
                FileReceipt(path="x.png", status="skipped", reason="binary"),
            ],
            reach={"a.py": ["b.py", "c.py"]},
            fixed=[FINDING],
            withheld=[Withheld(finding=FINDING, entry="free-samples")],
            dropped=Dropped(unquoted=1),
            usage=Usage(model_calls=2, input_tokens=12_000, cached_tokens=9000, output_tokens=300, cost_usd=0.0123),
            warnings=["Search is down."],
        )
    )
    for part in (
        *("x.png  skipped: binary", "a.py ← b.py, c.py", "Fixed since", "(free-samples)", "! Search is down."),
        *("Review complete · no findings", "1 quoting code that is not there", "12,000 in (9,000 cached)", "$0.0123"),
    ):
        assert part in text


@pytest.mark.parametrize("status", ["partial", "failed"])
def test_an_unfinished_review_never_says_no_findings(status):
    text = shown(receipt(status, files=[UNREAD]))
    assert f"Review {status}" in text
    assert "big.py  unread: too large" in text
    assert "no findings" not in text


def test_a_long_list_is_cut_but_never_hides_the_unread():
    text = shown(
        receipt("partial", files=[*(FileReceipt(path=f"{n}.py", status="reviewed") for n in range(300)), UNREAD])
    )
    assert "big.py" in text
    assert "and 288 more" in text
    assert "300 reviewed, 1 unread" in text


@pytest.mark.parametrize("terminal", ["0", "1"])
def test_what_others_wrote_is_only_ever_text(monkeypatch, terminal):
    monkeypatch.setenv("TTY_COMPATIBLE", terminal)
    monkeypatch.setenv("TERM", "dumb")
    nasty = "[red]:x:<T>\x1b]0;\x07\r\x9b\u202e"
    finding = FINDING.model_copy(
        update=dict.fromkeys(("path", "title", "body", "quote", "suggestion"), nasty) | {"memory": [nasty]}
    )
    files = [FileReceipt(path=nasty, status="skipped", reason="binary")]
    text = shown(receipt(summary=nasty, findings=[finding], files=files, warnings=[nasty], reach={"a": [nasty]}))
    assert text.count(r"[red]:x:<T>\x1b]0;\x07\r\x9b\u202e") == 10


def test_a_narrow_terminal_wraps_beside_the_margin_and_a_pipe_does_not_wrap(monkeypatch):
    body = "word 樱花 " * 40 + "end"
    long = receipt(findings=[FINDING.model_copy(update={"body": body})])
    assert body in shown(long)
    for name, value in {"TTY_COMPATIBLE": "1", "COLUMNS": "50", "LINES": "24", "TERM": "dumb"}.items():
        monkeypatch.setenv(name, value)
    *lines, suggestion = shown(long).split("\n\n")[1].split("\n")
    assert all(line.startswith("┃") and cell_len(line) <= 50 for line in lines)
    assert suggestion == FINDING.suggestion
    wide = FINDING.model_copy(update={"suggestion": f"\t{body}"})
    assert f"\n\t{body}\n" in shown(receipt(findings=[wide]))


def test_the_fixed_words_follow_the_output_language():
    text = shown(receipt("partial", findings=[FINDING], files=[UNREAD]), "zh-CN")
    assert "审查不完整" in text
    assert not any(word in text for word in ("Review", "Files", "MAJOR", "Suggestion", "unread"))


def test_sarif_gives_each_finding_a_rule_a_place_and_its_fix():
    (run,) = sarif(receipt(findings=[FINDING]))["runs"]
    (result,) = run["results"]
    assert (result["ruleId"], result["level"]) == (run["tool"]["driver"]["rules"][0]["id"], "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "%E6%96%87%E6%A1%A3/a%20b.py"},
        "region": {"startLine": 12, "endLine": 13},
    }
    assert result["fixes"][0]["artifactChanges"][0]["replacements"][0]["insertedContent"]["text"] == FINDING.suggestion


def test_sarif_says_when_a_review_did_not_finish():
    (invocation,) = sarif(receipt("partial", files=[UNREAD]))["runs"][0]["invocations"]
    assert not invocation["executionSuccessful"]
    assert "big.py" in invocation["toolExecutionNotifications"][0]["message"]["text"]
