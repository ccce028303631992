"""The tidy, as the schedule runs it on GitHub."""

import time
from datetime import timedelta

import pytest

from sakura.jobs.runner import run_job
from sakura.learning import lease
from sakura.learning.tidy import CLOCK, TidyClock, tidy_now
from sakura.memory.entries.entry import INDEX
from sakura.records import now
from tests.fakes.github import FakeGitHub
from tests.fakes.github.signed_in import connect
from tests.fakes.model import call, error
from tests.scenarios.cycle import Cycle, Learner, editing
from tests.scenarios.entries import entries_of, entry_file, learned_file

GONE = [{"path": "gone.py", "quote": "x"}]
ENTRIES = (
    entry_file("width", "Lines are 100 wide.", sources=["one"])
    | learned_file("width-again", "lines are 100 wide", sources=["two"])
    | learned_file("stale", "Call old().", evidence=GONE)
    | entry_file("stale-by-hand", "Call older().", evidence=GONE)
    | learned_file("narrow", "Keep to 80 columns.")
    | learned_file("quiet", "Nobody wants this said.", confidence=0.1)
    | {".sakura/entries/broken.md": "---\ncategory: x\n---\nText"}
)


@pytest.fixture
def model():
    with Learner() as model:
        model.answers["tidy"] = "Nothing for people to do."
        yield model


@pytest.fixture
def repo():
    with FakeGitHub() as github:
        yield github.repo("acme/shop", ENTRIES)


@pytest.fixture
async def due(repo, model):
    """A repository in which every gate is open."""
    async with connect(repo) as forge:
        cycle = Cycle(model, forge=forge)
        await set_clock(cycle, tidied=timedelta(hours=25), looked=timedelta(minutes=11))
        for number in range(5):
            await cycle.reviewed(number)
        yield cycle


async def set_clock(cycle, tidied, looked):
    await cycle.project.store.put(CLOCK, TidyClock(tidied_at=now() - tidied, looked_at=now() - looked))


async def entries(repo):
    files = {path: repo.read(path) for path in repo.files(under=".sakura/")}
    return {entry.name: entry for entry in (await entries_of(files)).entries}


async def close(gate, cycle, repo):
    project = cycle.project
    match gate:
        case "enabled":
            cycle.set({"enabled": False})
        case "entries":
            repo.commit({path: None for path in ENTRIES if "broken" not in path})
        case "last_tidy":
            await set_clock(cycle, tidied=timedelta(hours=23), looked=timedelta(minutes=11))
        case "last_look":
            await set_clock(cycle, tidied=timedelta(hours=25), looked=timedelta(minutes=9))
        case "reviews":
            await project.runs.note((await project.runs.all())[0].job.id, started_at=now() - timedelta(days=2))
        case "lock":
            await project.store.acquire(lease.NAME, "a consolidation", lease.SECONDS)


GATES = ["enabled", "entries", "dry_run", "last_tidy", "last_look", "reviews", "lock"]


@pytest.mark.parametrize("gate", GATES)
async def test_each_gate_alone_stops_the_tidy(gate, due, repo, model):
    await close(gate, due, repo)
    head = repo.head

    tidied = await tidy_now(due.project, due.job("tidy"), dry_run=gate == "dry_run")

    assert tidied.stop.gate == gate
    assert (repo.head, bool(model.calls)) == (head, gate == "dry_run")


@pytest.mark.parametrize("gate", GATES)
async def test_force_skips_only_the_gates_about_time_and_count(gate, due, repo):
    await close(gate, due, repo)

    tidied = await tidy_now(due.project, due.job("tidy", asked=True), dry_run=gate == "dry_run")

    assert (tidied.stop is None) == (gate in ("last_tidy", "last_look", "reviews"))


@pytest.mark.parametrize("gate", ["last_tidy", "lock"])
async def test_a_scheduled_look_that_is_stopped_waits_for_nothing_and_logs_nothing(gate, due, repo):
    await close(gate, due, repo)

    run = await run_job(due.project, job := due.job("tidy"))

    assert run.status == "skipped"
    assert await due.project.runs.get(job.id) is None


async def test_a_dead_holders_lock_expires(due, repo):
    await close("lock", due, repo)
    due.project.store.state.clock = lambda: time.time() + lease.SECONDS + 1

    assert (await tidy_now(due.project, due.job("tidy"))).stop is None


async def test_a_look_that_finds_too_few_reviews_puts_off_the_next(due, repo):
    await close("reviews", due, repo)

    stops = [(await tidy_now(due.project, due.job("tidy"))).stop.gate for _ in range(2)]

    assert stops == ["reviews", "last_look"]


async def test_a_tidy_is_one_commit_that_spares_what_people_wrote(due, repo, model):
    model.answers["tidy"] = editing(
        call("forget_memory", name="narrow", reason="A person says 100."),
        call("forget_memory", name="stale-by-hand", reason="Stale."),
    )
    before = len(repo.log())

    run = await run_job(due.project, due.job("tidy"))

    left = await entries(repo)
    assert (run.status, len(repo.log())) == ("complete", before + 1)
    assert set(left) == {"width", "stale-by-hand", "quiet"}
    assert left["width"].sources == ("one", "two")
    assert "width" in repo.read(INDEX)
    assert repo.read(".sakura/entries/broken.md")
    assert "Nobody wants" not in model.calls[0].prompt
    assert {"save_memory", "forget_memory", "read_file"} <= model.calls[0].tools.keys()
    assert (await tidy_now(due.project, due.job("tidy"))).stop.gate == "last_tidy"


async def test_with_no_model_copies_and_stale_entries_still_go(due, repo):
    due.set({}, model=None, summary_model=None)

    tidied = await tidy_now(due.project, due.job("tidy"))

    assert list(map(str, tidied.changes)) == ["Retired stale (its evidence is gone)", "Merged width-again (into width)"]
    assert set(await entries(repo)) == {"width", "stale-by-hand", "narrow", "quiet"}
    assert "no model is set" in tidied.notes[-1]


async def test_a_failed_model_changes_nothing_and_the_tidy_stays_due(due, repo, model):
    model.answers["tidy"], head = error(401, "Bad key."), repo.head

    run = await run_job(due.project, due.job("tidy"))

    assert (run.status, repo.head) == ("failed", head)
    assert now() - (await due.project.store.get(CLOCK, TidyClock)).tidied_at > timedelta(hours=24)


async def test_an_entry_that_a_person_takes_over_during_the_tidy_stays(due, repo, model):
    def respond(asked):
        if len(model.calls) == 1:
            repo.commit(entry_file("narrow", "Commit subjects keep to 80 columns."))
        return editing(call("forget_memory", name="narrow", reason="Old."))(asked)

    model.answers["tidy"] = respond

    await run_job(due.project, due.job("tidy"))

    left = await entries(repo)
    assert left["narrow"].content == "Commit subjects keep to 80 columns."
    assert "stale" not in left


async def test_more_entries_than_the_window_holds_are_all_shown_in_turn(due, repo, model):
    repo.commit({k: v for n in range(40) for k, v in learned_file(f"r{n}", f"Rule {n}. " + "word " * 150).items()})
    model.window = 8000
    due.set({}, context_window_tokens=8000)

    await tidy_now(due.project, due.job("tidy"))

    prompts = model.prompts("tidy")
    assert len(prompts) > 1
    assert all(sum(f"Rule {number}. " in prompt for prompt in prompts) == 1 for number in range(40))


async def test_what_is_left_for_people_is_in_the_log_of_a_scheduled_tidy(due):
    run = await run_job(due.project, due.job("tidy"))

    assert all(name in run.reason for name in ("stale-by-hand is stale", "broken.md is broken"))


async def test_a_dry_run_shows_what_the_model_would_do_too_and_leaves_the_tidy_due(due, repo, model):
    model.answers["tidy"] = editing(call("forget_memory", name="narrow", reason="A person says 100."))
    head = repo.head

    dry = await tidy_now(due.project, due.job("tidy"), dry_run=True)

    assert (repo.head, dry.changes[-1].name) == (head, "narrow")
    assert (await tidy_now(due.project, due.job("tidy"))).changes == dry.changes
