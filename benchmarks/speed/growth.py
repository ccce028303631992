"""How time grows with ten times the input, and how long the webhook takes to load."""

import asyncio
import time
from collections.abc import Callable

from benchmarks.speed.changes import Change, made_up
from benchmarks.speed.reviews import review
from benchmarks.speed.rig import NO_ACCOUNT, judged, open_rig, print_table, timed
from sakura.jobs.runner import run_job
from tests.fakes.github.signed_in import connect
from tests.scenarios.cycle import Cycle

_FLOOR = "import boto3, aws_lambda_powertools as tools; tools.Logger(service='floor'); boto3.client('sqs')"
_WEBHOOK = "import functions.webhook.app"
_WITH_CLIENTS = f"{_WEBHOOK}; from sakura.aws.clients import client; client('secretsmanager'); client('sqs')"


def measure_start() -> None:
    """In turns, and the best of seven, since other work on the machine only ever adds time."""
    programs = {"the import": _WEBHOOK, "the import, and both clients of its first delivery": _WITH_CLIENTS}
    turns = [[timed(["-c", code], NO_ACCOUNT).seconds for code in (_FLOOR, *programs.values())] for _ in range(7)]
    floor, *ours = map(min, zip(*turns, strict=True))
    rows = [
        [name, f"{seconds:.2f} s", f"{floor:.2f} s", judged(f"{seconds / floor:.2f}", seconds <= 1.3 * floor)]
        for name, seconds in zip(programs, ours, strict=True)
    ]
    print_table("The webhook's cold start", ["", "time", "boto3, one client and the logger", "ratio (goal: 1.3)"], rows)


def measure_growth() -> None:
    rows = [
        _tenfold("changed files, of 3,000", 300, lambda count: _reviewing(made_up(3000, count))),
        _tenfold("files in the repository, 20 changed", 2000, lambda count: _reviewing(made_up(count, 20))),
        _tenfold("functions in each of 2,000 files", 20, lambda count: _reviewing(made_up(2000, 20, functions=count))),
        _tenfold("reflections, before one that consolidates", 500, lambda count: asyncio.run(_reflecting(count))),
    ]
    heading = ["what grows", "from", "to", "CPU time, after / before (goal: 12)"]
    print_table("Ten times the input (made-up repositories, no delays)", heading, rows)


def _tenfold(name: str, count: int, measure: Callable[[int], tuple[float, str]]) -> list[str]:
    (before, first), (after, second) = measure(count), measure(10 * count)
    ratio = judged(f"{after / before:.1f}", after <= 12 * before)
    return [name, f"{count:,}: {before:.2f} s, {first}", f"{10 * count:,}: {after:.2f} s, {second}", ratio]


def _reviewing(change: Change) -> tuple[float, str]:
    run, size = review(change, delays=False), sum(map(len, change.before.values())) / 1e6
    remark = f"{run.receipt['status']}, peak {run.process.megabytes:.0f} MB for {size:.0f} MB of code"
    return run.process.cpu_seconds, remark


async def _reflecting(count: int) -> tuple[float, str]:
    """Timed in this thread alone, which leaves out the fakes. The first job is not counted: it loads the libraries."""
    lesson = "## Lessons\n" + "Timestamps need a time zone.\n" * 50
    reflections = {f".sakura/memory/2026-01-01_PR{n}_{n:07x}.md": f"{lesson}{n}" for n in range(count - 2)}
    with open_rig(delays=False) as rig:
        repo = rig.github.repo("acme/shop", {".sakura/SAKURA.md": "# Shop\n", **reflections})
        async with connect(repo) as forge:
            cycle = Cycle(rig.model, repository=forge, memory=forge.memory, forge=forge)
            await cycle.learn(count)
            job, start = await cycle.reviewed(count + 1), time.thread_time()
            rig.github.requests.clear()
            rig.model.calls.clear()
            run = await run_job(cycle.project, job)
            assert rig.model.prompts("consolidation"), run.reason
            return time.thread_time() - start, f"{run.status}, {len(rig.github.requests)} requests"
