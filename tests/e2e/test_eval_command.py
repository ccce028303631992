"""`sakura eval` on files of cases, and on the pull requests of the fake GitHub."""

import io
import json
import re
import tarfile
import zipfile

import pytest

from sakura.errors import InputError
from sakura.evaluation.loading import load_cases
from sakura.ports.progress import silent
from tests.fakes.model import call, error
from tests.scenarios.entries import entry_file
from tests.scenarios.repos import Repo, sakura
from tests.scenarios.reviewer import verdicts
from tests.scenarios.team import CHECK, NAIVE, USE_UTC, corrected

RULE = entry_file("utc", USE_UTC, check=CHECK)
BUG = {"path": "billing/invoice.py", "lines": [2, 2], "what": "The timestamp is naive."}
CASE = {"name": "naive", "title": "Date invoices", "bugs": [BUG]}


def ready(folder, base, change, cases=(CASE,)):
    repo = Repo.create(folder / "naive", {"README.md": "", **base})
    repo.branch("change")
    repo.commit(change)
    (folder / "cases.json").write_text(json.dumps(cases), "utf-8-sig")
    return folder / "cases.json"


def values(result, figure):
    return [result.json["memory"][side][figure]["value"] for side in ("on", "off")]


def test_it_reports_what_memory_adds(shop, tmp_path):
    file = ready(tmp_path, RULE, NAIVE | {"other.py": "x = BUG\n"})
    prices = ["--set", "models.fake.input_price=1", "--set", "models.fake.output_price=1"]

    result = sakura("eval", file, "--json", *prices, cwd=tmp_path, model=shop.model)

    assert result.code == 0
    assert [values(result, each) for each in ("recall", "precision", "comments_per_review")] == [
        [1, 0],
        [0.5, 0],
        [2, 1],
    ]
    assert result.json["memory"]["on"]["recall"] == {"value": 1, "interval": [0.2065, 1], "n": 1}
    assert all(values(result, "cost_usd_per_review"))
    assert {asked.task for asked in shop.model.calls} == {"review", "verify"}


def test_nearness_is_not_enough_and_memory_that_the_change_brings_is_not_used(shop, tmp_path):
    file = ready(tmp_path, {}, RULE | {"billing/invoice.py": "x = BUG\ndue = datetime.now()\n"})
    shop.answers(verify=lambda asked: verdicts(asked, keep="The known fault" not in asked.prompt))

    result = sakura("eval", file, cwd=tmp_path, model=shop.model)

    assert result.stdout.count("found 0 of 1, comments: 1") == 2
    assert "had no .sakura/" in result.stdout
    assert len(shop.asked("review")) == 1


def test_a_failed_review_is_not_scored_as_one_that_found_nothing(shop, tmp_path):
    shop.answers(review=error(401, "Wrong key"))

    result = sakura("eval", ready(tmp_path, {}, NAIVE), "--json", cwd=tmp_path, model=shop.model)

    assert (result.code, values(result, "recall")) == (3, [None, None])
    assert "naive is left out" in result.stderr


async def test_a_pull_request_is_replayed_as_it_was_criticised_with_the_memory_of_its_base(shop, tmp_path):
    (await corrected(shop))[0].merge()
    shop.repo.commit(RULE | {"billing/invoice.py": None})
    (await corrected(shop))[0].merge()

    result = sakura("eval", "acme/shop", "--json", cwd=tmp_path, model=shop.model, **shop.github.env)

    found = {case["name"]: [review["found"] for review in case["reviews"].values()] for case in result.json["cases"]}
    assert found == {"#1": [[False], [False]], "#2": [[True], [False]]}
    assert shop.repo.check_runs == []


def judge_or_triage(asked):
    """It folds what is in rare.py, and matches a golden comment with the finding whose file it names."""
    paths = re.findall(r"<finding>\n(\w+\.py)", asked.prompt)
    fault = asked.prompt.partition("<fault>")[2].partition("</fault>")[0]
    given = [
        {"keep": not fault or path in fault, "evident": 10 if path == "rare.py" else 90, "harm": 10} for path in paths
    ]
    return call("submit_verdicts", verdicts=[{"finding": n, **fields} for n, fields in enumerate(given, 1)])


@pytest.mark.parametrize("place", ["clone", "github"])
def test_two_commits_with_golden_comments_score_leading_and_all_findings_apart(shop, tmp_path, place):
    repo = shop.repo if place == "github" else Repo.create(tmp_path / "shop", {"README.md": ""})
    base = repo.commit({"old.py": "x = BUG\n"})
    head = repo.commit(dict.fromkeys(("plain.py", "rare.py", "unlisted.py"), "x = BUG\n"), "Words that give it away")
    repo.commit({"later.py": "x = BUG\n"})
    golden = [{"comment": f"{name} is wrong", "severity": "High"} for name in ("plain.py", "rare.py", "missed.py")]
    case = {"name": "one", "title": "Add", "repository": "acme/shop", "base": base, "head": head, "golden": golden}
    (tmp_path / "cases.json").write_text(json.dumps([case]))
    shop.answers(verify=judge_or_triage)

    result = sakura("eval", "cases.json", "--json", cwd=tmp_path, model=shop.model, **shop.github.env)

    score = result.json["memory"]["on"]
    figures = [
        [round(each[name]["value"], 2) for name in ("precision", "recall", "f1")] for each in (score, score["leading"])
    ]
    assert figures == [[0.67, 0.67, 0.67], [0.5, 0.33, 0.4]]
    assert not any(text in shop.asked("review")[0].prompt for text in ("is wrong", "give it away", "later.py"))


def wheel(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return data.getvalue()


def tarball(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


@pytest.mark.parametrize(("registry", "pack"), [("pypi", wheel), ("npm", tarball)])
async def test_a_case_is_built_from_two_releases(tmp_path, sakura_home, registry, pack):
    (cache := sakura_home / "releases").mkdir()
    (cache / f"{registry}-shop-1.0").write_bytes(pack({"billing/old.py": "1", "billings.py": "1"}))
    (cache / f"{registry}-shop-2.0").write_bytes(pack({"billing/invoice.py": "2", "billings.py": "2"}))
    recipe = CASE | {"registry": registry, "package": "shop", "base": "1.0", "head": "2.0", "paths": ["billing"]}
    (file := tmp_path / "cases.json").write_text(json.dumps([recipe]))

    (case,) = await load_cases(file, (), (), silent)

    head = await case.repository.snapshot(case.changes.head)
    assert await head.read(head.files) == {"billing/invoice.py": b"2", "billings.py": b"1"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "a list of cases"),
        (json.dumps([CASE, CASE]), "2 cases named"),
        (json.dumps([{"name": "a"}]), "0.bugs"),
        (json.dumps([CASE | {"name": "../naive"}]), "0.name"),
        (json.dumps([CASE | {"package": "--help"}]), "0.package"),
        (json.dumps([CASE | {"base": "owner/repo"}]), "0.base"),
        (json.dumps([CASE | {"repository": "a/b", "head": "--all"}]), "0.head"),
        (json.dumps([CASE | {"golden": [{"comment": ""}]}]), "0.golden.0.comment"),
        (json.dumps([CASE]), "give its registry"),
        (json.dumps([CASE | {"repository": "a/b"}]), "give the commits"),
        (json.dumps([CASE | {"repository": "a/b", "base": "main", "head": "fix"}]), "give a clone of a/b"),
    ],
    ids=lambda value: value[:20],
)
async def test_a_wrong_file_is_refused_with_the_cause(tmp_path, text, cause):
    (file := tmp_path / "cases.json").write_text(text)

    with pytest.raises(InputError, match=cause):
        await load_cases(file, (), (), silent)
