"""The fakes with their delays, a stopwatch for processes, and the tables that results are printed in."""

import functools
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_cache_path

from benchmarks.speed.changes import Change
from tests.fakes.github import FakeGitHub
from tests.scenarios import reviewer
from tests.scenarios.cycle import Learner

ROOT = Path(__file__).parents[2]
GITHUB_SECONDS, MODEL_SECONDS = 0.1, 2.0
EVERYTHING_ON = ("enable_pr_summary=true", "enable_pr_dependency_graph=true")
NO_ACCOUNT = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
}

# Linux counts a parent's memory in its child's peak, so a small process stands between the fakes and the command.
_STOPWATCH = """
import os, sys, time
start = time.monotonic()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
print("\\n", time.monotonic() - start, used.ru_utime + used.ru_stime, megabytes, os.waitstatus_to_exitcode(status))
"""


class Timed(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    megabytes: float


class Exchange(NamedTuple):
    answered: float
    asked: float
    delay: float


@dataclass(frozen=True)
class Rig:
    github: Any
    model: Any
    log: list[Exchange]

    def open_pull(self, change: Change, name: str = "acme/shop") -> Any:
        """Its patches and its archive are made now, so that the fake's own work is not timed."""
        repo = self.github.repo(name, change.before)
        repo.webhook.attempted = True
        pull = repo.open_pull(change.edits, title="The next release")
        for file in pull.changes().values():
            _ = file.patch
        repo.objects.archive = functools.cache(repo.objects.archive)
        repo.objects.archive(pull.tip, f"{name.replace('/', '-')}-{pull.head[:7]}")
        return pull

    def critical_path(self) -> list[float]:
        """The delays along the slowest chain of requests in which each was sent after the one before was answered."""
        chains: list[tuple[float, list[float]]] = []
        for exchange in sorted(self.log):
            before = max((chain for end, chain in chains if end <= exchange.asked), key=sum, default=[])
            chains.append((exchange.answered, [*before, exchange.delay]))
        return max((chain for _, chain in chains), key=sum)


@contextmanager
def open_rig(*, delays: bool = True, window: int | None = None) -> Iterator[Rig]:
    with FakeGitHub(delay=GITHUB_SECONDS * delays) as github, Learner() as model:
        model.delay, model.window = MODEL_SECONDS * delays, window
        model.answers |= {"review": _one_finding, "verify": reviewer.verdicts, "summary": "Prepares the next release."}
        rig = Rig(github, model, [])
        for server, delay in ((github, github.delay), (github.downloads, github.delay), (model, model.delay)):
            server.serve = functools.partial(_logged, rig.log, server.serve, delay)
        yield rig


def _one_finding(asked: Any) -> Any:
    """On the longest added line. It opens no file, so what it has read is what was put in its prompt."""
    lines = sorted(reviewer.added_lines(asked.messages[1]["content"]), key=lambda line: len(line[2]))
    return reviewer.submit(*(reviewer.finding(*line) for line in lines[-1:]))


def _logged(log: list[Exchange], serve: Any, delay: float, request: Any) -> Any:
    asked = time.monotonic()
    response = serve(request)
    log.append(Exchange(time.monotonic(), asked, delay))
    return response


def timed(arguments: Sequence[str], variables: Mapping[str, str], exits: Sequence[int] = (0,)) -> Timed:
    """Runs Python with none of this shell's models or tokens, and with its bytecode cached, as after an install."""
    withheld = ("SAKURA_", "OPENAI_", "GITHUB_", "GH_", "AWS_", "PYTHON")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(withheld)}
    environment["PYTHONPYCACHEPREFIX"] = str(user_cache_path("sakura-benchmarks") / "bytecode")
    command = [sys.executable, "-S", "-c", _STOPWATCH, sys.executable, *arguments]
    printed = subprocess.check_output(command, env={**environment, **variables}, cwd=ROOT, text=True)
    output, _, figures = printed.rstrip().rpartition("\n")
    seconds, cpu_seconds, megabytes, exit_code = map(float, figures.split())
    if exit_code not in exits:
        raise SystemExit(f"{' '.join(arguments)} exited with {exit_code:.0f}:\n{output[-3000:]}")
    return Timed(output, seconds, cpu_seconds, megabytes)


def judged(figure: str, met: bool) -> str:
    return figure if met else f"**{figure} (missed)**"


def print_table(title: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n")
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
