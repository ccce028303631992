"""The share of a review's CPU time that goes into finding credentials, wherever that is done.

uv run python -m benchmarks.secret_cost
"""

import tempfile
from pathlib import Path

from benchmarks.speed.changes import RELEASES, Change, made_up, released
from benchmarks.speed.rig import EVERYTHING_ON, open_rig, print_table, timed
from tests.scenarios.secrets import token

# Every scan goes through one function, so its time covers diffs, prompts, tools, the cache and the store.
TIMING_THE_SCANS = """
import atexit, os, pathlib, time
from sakura.cli.main import main
began = time.thread_time()
from sakura.text import secrets
spent, scan = [time.thread_time() - began], secrets._scan

def timed_scan(data):
    began = time.thread_time()
    found = scan(data)
    spent.append(time.thread_time() - began)
    return found

secrets._scan = timed_scan
atexit.register(lambda: pathlib.Path(os.environ["SAKURA_HOME"], "seconds").write_text(str(sum(spent))))
main()
"""


def measure(change: Change) -> list[str]:
    with open_rig(delays=False) as rig, tempfile.TemporaryDirectory() as home:
        command = ["-c", TIMING_THE_SCANS, "review", "--pr", rig.open_pull(change).reference, "--post"]
        variables = rig.github.env | {"OPENAI_BASE_URL": rig.model.url, "SAKURA_MODEL": "large", "SAKURA_HOME": home}
        whole = timed([*command, *(f"--set={each}" for each in EVERYTHING_ON)], variables).cpu_seconds
        scans = float(Path(home, "seconds").read_text())
    return [f"{whole:.2f} s", f"{scans:.2f} s", f"{scans / (whole - scans):.1%}"]


if __name__ == "__main__":
    changes = {" to ".join(releases): released(*releases) for releases in RELEASES}
    small = released(*RELEASES[0])
    changes["the first, with a token"] = small._replace(edits={**small.edits, "key.py": f"k = '{token()}'\n".encode()})
    changes["20 files of 10,000"] = made_up(10_000, 20)
    measure(changes["the first, with a token"])  # fills the bytecode cache
    rows = [[name, *measure(change)] for name, change in changes.items()]
    print_table("Scanning for credentials", ["change", "CPU time", "of it scanning", "added"], rows)
