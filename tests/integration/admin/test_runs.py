"""Runs, what can be started from the console, and the statistics."""

from datetime import timedelta

import pytest

from sakura.agent.journal import Exchange, Transcript
from sakura.model.messages import Call, ModelAnswer
from sakura.records import Stored, now
from sakura.records.review import FileReceipt, Finding, Receipt, Usage
from sakura.records.runs import Outcome
from tests.scenarios.console import wait_for

SHOP = "repositories/acme/shop"


def finding(name):
    return Finding(id=name, path="a.py", line=1, end_line=1, severity="major", title=name, body="")


def decide(console, name, outcome, **fields):
    kept = Outcome(number=1, finding=finding(name), outcome=outcome, **fields)
    wait_for(console.deployment.store("acme/shop").put(f"outcome/1/{name}", kept))


@pytest.fixture(autouse=True)
def repo(console):
    return console.install({})


def test_runs_are_paged_newest_first_even_if_they_started_together(console):
    console.install({}, "acme/app")
    moment = now()
    for number in range(120):
        at = moment - timedelta(minutes=number // 40)
        console.log(f"run-{999 - number}", ("acme/shop", "acme/app")[number % 2], started_at=at)
    pages = [console.get("runs")]
    while older := pages[-1]["older"]:
        pages.append(console.get("runs", before=older))
    assert [run["id"] for page in pages for run in page["runs"]] == [f"run-{999 - n}" for n in range(120)]
    assert [len(page["runs"]) for page in pages] == [50, 50, 20]


def test_runs_are_filtered_by_repository_kind_and_status(console):
    console.install({}, "acme/app")
    console.log("wanted", status="refused", reason="over quota")
    console.log("complete")
    console.log("issue", job={"kind": "issue"}, status="refused")
    console.log("elsewhere", "acme/app", status="refused")
    [run] = console.get("runs", repository="Acme/Shop", kind="review", status="refused")["runs"]
    assert (run["id"], run["reason"]) == ("wanted", "over quota")
    assert console.call("GET", "runs", repository="deployment").status_code == 404


def test_a_huge_receipt_is_abridged_but_keeps_its_counts_and_what_was_not_read(console):
    files = [FileReceipt(path=f"{number}.py", status="reviewed") for number in range(3000)]
    files.append(FileReceipt(path="last.py", status="unread", reason="timed out"))
    findings = [finding(f"f{number}") for number in range(130)]
    console.log("one", receipt=Receipt(status="partial", base="", head="", files=files, findings=findings))
    decide(console, "f0", "dismissed", by="maintainer", reason="On purpose.")
    detail = console.get(f"{SHOP}/runs/one")
    assert (detail["files"], detail["findings_left_out"]) == ({"reviewed": 3000, "unread": 1}, 30)
    assert detail["receipt"]["files"][0]["path"] == "last.py" and len(detail["receipt"]["files"]) == 500
    assert detail["outcomes"]["f0"]["reason"] == "On purpose."


def test_a_transcript_comes_in_pages(console):
    console.log("one")
    exchange = Exchange(
        told=["x" * 50_000], answer=ModelAnswer(calls=[Call(name="read_file", arguments="{}")]), capacity=1
    )
    store, key = console.deployment.store("acme/shop"), "runs/one/journal/review-1"
    wait_for(store.create(key, Stored()))
    wait_for(store.save(key, Transcript(task="review", label="", system="S", prompt="P", exchanges=[exchange] * 20)))
    first = console.get(f"{SHOP}/runs/one/transcript")
    assert [(said["by"], len(said["text"])) for said in first["messages"][1:3]] == [("prompt", 1), ("tool", 20_000)]
    last = console.get(f"{SHOP}/runs/one/transcript", offset=first["later"])
    assert (last["messages"][-1]["text"], last["later"]) == ("read_file({})", None)


def test_a_retry_is_a_new_run_of_the_current_head_for_the_same_sender(console, repo):
    console.log("one", job={"head": "old", "sender": "stranger"}, status="failed", title="A change")
    started = console.call("POST", f"{SHOP}/runs/one/retry")
    [job] = console.cloud.started
    assert (started.status_code, started.json()["id"], started.json()["title"]) == (202, job.id, "A change")
    assert (job.number, job.head, job.asked, job.sender) == (1, None, True, "stranger")
    assert console.get("audit")["records"][0]["run"] == job.id != "one"
    assert console.call("POST", f"{SHOP}/runs/{job.id}/retry").status_code == 409


def test_a_stage_can_be_watched_from_the_moment_that_it_is_started(console):
    run = console.call("POST", f"{SHOP}/memory/jobs", {"kind": "tidy"}).json()
    assert console.get(f"{SHOP}/memory")["jobs"] == [run] and run["status"] == "running"
    assert console.call("POST", f"{SHOP}/memory/jobs", {"kind": "review"}).status_code == 422
    assert [(job.kind, job.asked) for job in console.cloud.started] == [("tidy", True)]


def test_work_for_an_account_that_is_not_served_is_refused_with_the_reason(console):
    console.install({}, "other/shop")
    run = console.call("POST", "repositories/other/shop/memory/jobs", {"kind": "extract"}).json()
    assert run["status"] == "refused" and "allowed_accounts" in run["reason"] and console.cloud.started == []


def test_statistics_count_reviews_that_ran_and_findings_that_were_decided(console):
    def ran(name, seconds, cost, days_ago=0, **fields):
        at = now() - timedelta(days=days_ago)
        usage = Usage(model_calls=1, cost_usd=cost)
        console.log(name, started_at=at, finished_at=at + timedelta(seconds=seconds), usage=usage, **fields)

    ran("a", 10, 0.25)
    ran("b", 20, 0.75, days_ago=2, status="partial")
    ran("unpriced", 90, None)
    ran("skipped", 1, None, status="skipped")
    ran("memory", 500, 1, job={"kind": "reflect"})
    ran("too-old", 500, 9, days_ago=8)
    for name, outcome in enumerate(["fixed", "fixed", "dismissed", "ignored", "open"]):
        decide(console, str(name), outcome)

    statistics = console.get("statistics", days=7)
    expected = {"reviews": 3, "incomplete": 1, "acted_on": 0.5, "cost_per_review": 0.5, "seconds_per_review": 20}
    assert statistics["total"].items() >= (expected | {"cost": 2}).items()
    assert statistics["by_repository"] == {"acme/shop": statistics["total"]}
    assert [day["reviews"] for day in statistics["by_day"].values()] == [0, 0, 0, 0, 1, 0, 2]
    assert next(iter(statistics["by_day"].values()))["acted_on"] is None
