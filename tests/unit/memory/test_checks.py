import pytest

from sakura.memory.checks import run_checks
from sakura.ports.snapshots import HeldSnapshot
from tests.scenarios.entries import entries_of, entry_file, learned_file

NOW = {"language": "python", "pattern": "datetime.now()", "message": "Use utc_now()", "severity": "major"}
CODE = 'old = datetime.now()\n# datetime.now()\ntext = "datetime.now()"\nnew = datetime.now(\n)\n'


async def check(entries, files, lines=None):
    return await run_checks((await entries_of(entries)).entries, HeldSnapshot(files), lines or dict.fromkeys(files))


@pytest.mark.parametrize("saved", [CODE.encode(), CODE.replace("\n", "\r\n").encode("utf-16")])
async def test_a_check_finds_code_on_added_lines_only_and_cites_its_entry(saved):
    entries = entry_file("utc", "Workers run outside UTC.", check=NOW, sources=["https://example.com/r7"])

    [finding] = (await check(entries, {"a.py": saved}, {"a.py": {2, 3, 4, 5}, "deleted.py": {1}})).findings

    assert (finding.path, finding.line, finding.end_line, finding.quote) == ("a.py", 4, 5, "new = datetime.now(\n)")
    assert (finding.title, finding.severity, finding.origin) == ("Use utc_now()", "major", "check")
    assert (finding.memory, finding.sources) == (("utc",), ("https://example.com/r7",))


async def test_a_check_keeps_to_its_language_and_its_entrys_paths():
    files = dict.fromkeys(["billing/a.py", "billing/a.js", "web/a.py"], "datetime.now()\n")

    checked = await check(learned_file("utc", "A.", check=NOW, paths=["billing/**"]), files)

    assert [finding.path for finding in checked.findings] == ["billing/a.py"]
    assert checked.learned == {"utc"}


@pytest.mark.parametrize(
    ("path", "code", "written"),
    [
        ("a.go", 'package a\nfunc f() { fmt.Println("x") }', {"language": "golang", "pattern": "fmt.Println($A)"}),
        ("a.c", "void f() { if (gets(line)) {} }", {"language": "C", "pattern": "gets($A)"}),
        ("a.h", "void f() { gets(line); }", {"language": "c", "pattern": "gets($A)"}),
        ("a.tsx", "const a = <b onClick={() => alert(1)} />", {"Language": "TS", "Pattern": "alert($$$)"}),
        ("a.rs", "fn f() { x.unwrap(); }", {"language": "rust", "pattern": "$A.unwrap()", "severity": "Major"}),
        ("a.py", "x.split('(a')", {"language": "python", "pattern": "$A.split('(a')"}),
        ("a.py", "global x", {"language": "python", "rule": {"kind": "global_statement"}}),
        ("a.py", "f(a); f(b)\nf(c)", {"language": "py", "pattern": "f($A)", "constraints": {"A": {"regex": "a|b"}}}),
    ],
)
async def test_a_check_works_as_people_write_it(path, code, written):
    checked = await check(entry_file("rule", "The reason.", check=written), {path: code})

    assert checked.warnings == []
    assert [finding.title for finding in checked.findings] == ["The reason."]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (NOW | {"language": "cobol"}, "'cobol'"),
        (NOW | {"severity": "fatal"}, "critical, major, minor, suggestion"),
        (NOW | {"pattern": "datetime.now("}, "do not pair up"),
        (NOW | {"pattern": "a\nb"}, "Multiple AST nodes"),
        ({"language": "python"}, "needs a pattern"),
        ({"pattern": "x"}, "language"),
        ({"language": "go", "rule": {"kind": "nope"}}, "`nope` is invalid"),
        ({"language": "go", "rule": {"knid": "x"}}, "unknown field `knid`"),
        ("datetime.now()", "must be like"),
    ],
)
async def test_an_invalid_check_is_reported_by_name_and_stops_nothing(written, cause):
    checked = await check(entry_file("bad", "A.", check=written) | entry_file("utc", "B.", check=NOW), {"a.py": CODE})

    [warning] = checked.warnings
    assert "entry bad is invalid" in warning
    assert cause in warning
    assert "backtrace" not in warning
    assert [finding.line for finding in checked.findings] == [1, 4]


async def test_a_file_too_large_to_check_is_named():
    checked = await check(entry_file("utc", "A.", check=NOW), {"big.py": "x = 1\n" * 900_000})

    assert checked.warnings == ["big.py is too large for the checks."]


async def test_a_check_that_overruns_costs_a_warning_and_not_the_other_checks(monkeypatch):
    monkeypatch.setattr("sakura.graph.stoppable.SECONDS", 0.2)
    monkeypatch.setattr("sakura.graph.stoppable.SECONDS_PER_MEGABYTE", 2)
    holds = {"kind": "module", "has": {"pattern": "absent($A)", "stopBy": "end"}}
    slow = {"language": "python", "rule": {"kind": "identifier", "inside": {**holds, "stopBy": "end"}}}
    entries = entry_file("slow", "A.", check=slow) | entry_file("utc", "B.", check=NOW)
    files = {"long.py": "a = b(c)\n" * 4000 + "datetime.now()\n", "short.py": "absent(1)\n"}

    checked = await check(entries, files)

    assert [(hit.path, hit.memory) for hit in checked.findings] == [("long.py", ("utc",)), ("short.py", ("slow",))]
    assert checked.warnings == ["The check of the entry slow took too long. Files that it left out: 1 (long.py)."]
