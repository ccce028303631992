"""Measures the CPU time from the start of `sakura review` to its first model call, with nothing cached. Linux only.

    uv run python -m benchmarks.first_call CHECKOUT BASE [SAKURA …]

Each SAKURA is the path of an installed `sakura` command, so that two versions can be compared. The time is that of the
command and of all the processes that it started.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.fakes.model import FakeModel
from tests.scenarios.reviewer import reviewer


def cpu_seconds(process: int) -> float:
    """Return what a process has used, with its children, whether they have ended or not."""
    stats = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # it has ended meanwhile
            stats[int(file.parent.name)] = file.read_text().rpartition(")")[2].split()
    family = [process]
    for member in family:
        family += [child for child, fields in stats.items() if int(fields[1]) == member]
    return sum(int(ticks) for member in family for ticks in stats[member][11:15]) / os.sysconf("SC_CLK_TCK")


def to_first_call(command: str, checkout: str, base: str) -> float:
    times: list[float] = []

    def respond(asked: object) -> object:
        times.append(cpu_seconds(review.pid))
        return reviewer()(asked)

    with FakeModel(respond) as model, tempfile.TemporaryDirectory() as home:
        account = {"SAKURA_HOME": home, "SAKURA_MODEL": "fake", "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none"}
        arguments = [command, "review", "--base", base, "--json"]
        review = subprocess.Popen(arguments, cwd=checkout, env=os.environ | account, stdout=subprocess.DEVNULL)
        review.wait()
    if not times:
        sys.exit(f"{command} called no model")
    return times[0]


if __name__ == "__main__":
    checkout, base, *commands = sys.argv[1:]
    for command in commands or [str(Path(sys.executable).with_name("sakura"))]:
        print(f"{to_first_call(command, checkout, base):5.1f} s  {command}", flush=True)
