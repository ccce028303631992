"""Runs, what can be started from the console, and the statistics."""

from datetime import timedelta
from unittest.mock import AsyncMock

import pytest

from sakura.agent.journal import Exchange, Transcript
from sakura.errors import Unavailable
from sakura.model.messages import Call, ModelAnswer
from sakura.records import Stored, now
from sakura.records.review import FileReceipt, Receipt, Usage
from sakura.records.runs import Job, Outcome, Run
from sakura.storage import timeline
from sakura.storage.audit import AuditLog
from sakura.storage.runs import Runs
from tests.scenarios.console import finding, wait_for

SHOP = "repositories/acme/shop"


def decide(console, name, outcome, lead=True, **fields):
    kept = Outcome(number=1, finding=finding(name, lead=lead), outcome=outcome, **fields)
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


def test_the_acted_on_rate_is_given_for_leading_and_folded_findings_apart(console):
    console.log("one")
    for name, (outcome, lead) in enumerate(
        [("fixed", True), ("open", True), ("fixed", False), *[("ignored", False)] * 3]
    ):
        decide(console, str(name), outcome, lead=lead)
    total = console.get("statistics")["total"]
    assert (total["acted_on"], total["acted_on_leading"], total["acted_on_folded"]) == (0.4, 1, 0.25)


def test_a_call_without_a_price_erases_no_known_cost(console):
    console.log("one")
    for cost in (0.25, None, 0.5):
        usage = Usage(model_calls=1, input_tokens=100, cost_usd=cost)
        wait_for(Runs(console.deployment.store("acme/shop")).spend("one", usage))
    total, [run] = console.get("statistics")["total"], console.get("runs")["runs"]
    assert (total["cost"], total["tokens"], total["unpriced_tokens"]) == (0.75, 300, 100)
    assert (run["known_cost"], run["unpriced_tokens"], run["usage"]["cost_usd"]) == (0.75, 100, None)


def test_a_run_is_retried_once_and_a_start_that_failed_is_audited_as_failed(console, monkeypatch):
    console.log("one", status="failed")
    new = console.call("POST", f"{SHOP}/runs/one/retry").json()["id"]
    assert console.call("POST", f"{SHOP}/runs/one/retry").status_code == 409
    [old] = console.get("runs", status="failed")["runs"]
    assert (old["retriable"], old["retried_as"]) == (False, new)

    monkeypatch.setattr(type(console.cloud), "_start", AsyncMock(side_effect=Unavailable("the queue is down")))
    console.call("POST", f"{SHOP}/memory/jobs", {"kind": "tidy"})
    assert [record["status"] for record in console.get("audit")["records"]] == ["failed", "done"]


def test_a_stage_that_waits_for_the_memory_pull_request_is_skipped_and_not_complete(console, repo):
    wait_for(console.deployment.save_settings({"model": "large"}, over=0))
    repo.protected.add("main")
    console.call("PUT", f"{SHOP}/memory/file", {"path": "a.md", "text": "Mine"})
    [pull] = repo.pulls.values()
    pull.approve()
    run = console.run_stage("init")
    assert run["status"] == "skipped" and "approved or queued" in run["reason"]


def log_as_the_first_release_did(console, count):
    """One run every eight hours, each on a pull request of its own with one finding."""
    store = console.deployment.store("acme/shop")

    async def log():
        for number in range(count):
            at, job = now() - timedelta(hours=8 * number), Job(id=f"r{number}", kind="review", repository="acme/shop")
            run = Run(job=job.model_copy(update={"number": number}), status="complete", started_at=at)
            await store.put(f"run/{job.id}", run)
            await store.put(f"outcome/{number}/f", Outcome(number=number, finding=finding("f"), raised_at=at))

    wait_for(log())


def test_every_run_of_the_first_release_is_listed_even_if_the_first_request_was_cut_off(console, monkeypatch):
    log_as_the_first_release_did(console, 260)
    add, left = timeline.Timeline.add, iter(range(230))
    with monkeypatch.context() as cut:
        cut.setattr(timeline.Timeline, "add", lambda *it: add(*it) if next(left, None) is not None else _time_out())
        assert console.call("GET", "runs").status_code == 504
    pages = [console.get("runs")]
    while older := pages[-1]["older"]:
        pages.append(console.get("runs", before=older))
    assert [run["id"] for page in pages for run in page["runs"]] == [f"r{number}" for number in range(260)]


async def _time_out():
    raise TimeoutError


def test_a_page_and_a_period_are_read_without_the_rest(console):
    log_as_the_first_release_did(console, 260)
    console.get("runs")
    for _ in range(100):
        wait_for(AuditLog(console.deployment.store(), "admin").add("job.start"))
    state = console.deployment.state
    for route, query, most in (("runs", {}, 55), ("statistics", {"days": 7}, 50), ("audit", {}, 30)):
        before = state.items_read
        console.get(route, **query)
        assert 20 < state.items_read - before < most, route
