"""Times the import graph of a git repository against parsing its files alone, and again with one file changed.

    pip download --no-deps --no-binary django django==5.2 && tar xof Django-5.2.tar.gz && git init Django-5.2
    git -C Django-5.2 add . && git -C Django-5.2 commit -qm Django
    python benchmarks/graph_speed.py Django-5.2

It works on a clone. Each figure is the least of several rounds, in seconds of CPU (git's too) and of the clock.
"""

import asyncio
import gc
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from sakura.graph.build import build_graph
from sakura.graph.sources import grammar_of
from sakura.graph.syntax import language_of, parse
from sakura.local.selection import WORKING_TREE
from sakura.local.storage import open_store
from sakura.local.worktree import WorkingTree
from sakura.ports.files import Snapshot
from sakura.text.encoding import decode

ROUNDS = 5


def timed(work: Callable[[], object]) -> tuple[float, float]:
    gc.collect()
    cpu, clock = sum(os.times()[:4]), time.perf_counter()
    work()
    return sum(os.times()[:4]) - cpu, time.perf_counter() - clock


def parse_all(files: list[Path]) -> None:
    for file in files:
        parse(decode(file.read_bytes()), language_of(file.name) or "")


async def listed(root: Path) -> Snapshot:
    return await (await WorkingTree.around(root)).snapshot(WORKING_TREE)


def time_graph(root: Path) -> tuple[float, float]:
    """Reading, parsing, resolving and caching the files, once git has listed them."""
    snapshot = asyncio.run(listed(root))
    with open_store("local/benchmark") as store:
        return timed(lambda: asyncio.run(build_graph(snapshot, store)))


def time_command(root: Path) -> tuple[float, float]:
    command = [Path(sys.executable).with_name("sakura"), "graph", "--all", "--json", "-C", root]
    return timed(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))


def one_round(root: Path, files: list[Path]) -> dict[str, tuple[float, float]]:
    times = {"parsing alone": timed(lambda: parse_all(files))}
    for name, measure in (("graph", time_graph), ("command", time_command)):
        with tempfile.TemporaryDirectory() as os.environ["SAKURA_HOME"]:
            times[f"{name}, first run"] = measure(root)
            files[0].write_bytes(files[0].read_bytes() + b"\n")
            times[f"{name}, one file changed"] = measure(root)
    return times


def main(repository: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "clone")
        subprocess.run(["git", "clone", "--quiet", repository, root], check=True)
        files = [file for file in sorted(root.rglob("*.*")) if file.is_file() and language_of(file.name)]
        files = [file for file in files if grammar_of(file.name)]
        rounds = [one_round(root, files) for _ in range(ROUNDS)]
    best = {name: [min(times[name][kind] for times in rounds) for kind in (0, 1)] for name in rounds[0]}
    print(f"{len(files)} files")
    for name, (cpu, clock) in best.items():
        against = name.replace("one file changed", "first run") if "changed" in name else "parsing alone"
        print(f"{name:28} CPU {cpu:5.2f} s  clock {clock:5.2f} s  CPU against {against}: {cpu / best[against][0]:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
