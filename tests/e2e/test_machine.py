"""The command on a machine that misbehaves: signals, refused writes, killed processes and partial clones."""

import os
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from sakura.errors import InputError, Later
from sakura.local.memory import WorkingMemory
from sakura.local.storage import naming_refusals, open_store
from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel
from tests.scenarios.repos import COMMAND, Repo, environment
from tests.scenarios.reviewer import reviewer

BEFORE, AFTER = {"app/cart.py": "total = 1\n"}, {"app/cart.py": "total = BUG\n"}
DIES_WHILE_WRITING = """
import asyncio, pathlib, sys
from sakura.local.memory import WorkingMemory
from sakura.local.storage import open_store

def stall(*_):
    print("writing", flush=True)
    sys.stdin.read()

async def write():
    await store.acquire("memory", "killed", 120)
    memory = WorkingMemory(pathlib.Path.cwd())
    await memory.commit(await memory.read(), "Add", {".sakura/entries/a.md": "A"})

pathlib.Path.replace = stall
with open_store("acme/shop") as store:
    asyncio.run(write())
"""


def test_sigterm_while_posting_completes_the_check_run():
    asked, over = threading.Event(), threading.Event()

    def stall(_):
        asked.set()
        over.wait(120)
        return "Too late."

    with FakeGitHub() as github, FakeModel(stall) as model:
        pull = github.repo("acme/shop", BEFORE).open_pull(AFTER)
        arguments = [*COMMAND, "review", "--pr", pull.reference, "--post"]
        with subprocess.Popen(arguments, env=environment(model, **github.env), stderr=subprocess.PIPE) as process:
            assert asked.wait(120)
            process.send_signal(signal.SIGTERM)
            errors = process.communicate(timeout=60)[1]
        over.set()
    assert (process.returncode, errors) == (143, b"Terminated.\n")
    assert [check.conclusion for check in pull.check_runs] == ["failure"]


def test_a_cache_that_cannot_be_written_costs_a_warning(sakura_home, tmp_path):
    (sakura_home / "blobs").write_text("in the way")
    with FakeGitHub() as github, FakeModel(reviewer()) as model:
        pull = github.repo("acme/shop", BEFORE).open_pull(AFTER)
        result = Repo(tmp_path).sakura("review", "--pr", pull.reference, "--json", model=model, **github.env)
    assert (result.code, result.json["status"], len(result.json["findings"])) == (0, "complete", 1)
    assert (
        result.stderr.count(
            f"warning: cannot write to {sakura_home}/blobs: Not a directory; going on without the cache"
        )
        == 1
    )


@pytest.mark.parametrize("room", [0, 40_000])
def test_state_that_cannot_be_written_names_the_cause_at_the_start_or_later(tmp_path, room):
    repo = Repo.create(tmp_path, BEFORE)
    repo.write(AFTER)
    limited = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room})); {COMMAND[2]}"
    with FakeModel(reviewer()) as model:
        arguments = [sys.executable, "-B", "-c", limited, "review", "-C", repo.root]
        done = subprocess.run(arguments, env=environment(model), capture_output=True, text=True)
    assert done.returncode == 2 and "file size limit" in done.stderr and "SAKURA_HOME" in done.stderr
    assert "Traceback" not in done.stderr and "delete" not in done.stderr


def test_only_damaged_state_is_to_be_deleted(sakura_home):
    file = sakura_home / "state.sqlite"
    sqlite3.connect(file).close()
    with (
        closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database,
        pytest.raises(InputError, match=r"read-only .* set SAKURA_HOME"),
        naming_refusals(sakura_home),
    ):
        database.execute("CREATE TABLE items (key)")
    file.write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="delete it"), open_store("acme/shop"):
        pass


async def test_a_killed_writer_leaves_no_scratch_file_and_no_lease_to_wait_for(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with open_store("acme/shop") as store:
        with subprocess.Popen([sys.executable, "-c", DIES_WHILE_WRITING], cwd=tmp_path, **pipes) as writer:
            assert writer.stdout.readline() == b"writing\n"
            with pytest.raises(Later):
                await store.acquire("memory", "next", 120)
            writer.kill()
        assert list(tmp_path.rglob("*.tmp"))
        await store.acquire("memory", "next", 120)
        assert not (await WorkingMemory(tmp_path).read()).snapshot.files
    assert not list(tmp_path.rglob("*.tmp"))


def test_a_blobless_sparse_clone_fetches_nothing_outside_its_checkout(tmp_path):
    origin = Repo.create(
        tmp_path / "origin", BEFORE | {f"far/m{n}.py": f"import app.cart\nn = {n}\n" for n in range(400)}
    )
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.branch("work")
    origin.commit(AFTER)
    origin.switch("main")
    clone = origin.clone(tmp_path / "clone", "--filter=blob:none", "--sparse", "--branch=work")
    clone.git("sparse-checkout", "set", "app")
    trace = tmp_path / "trace"
    with FakeModel(reviewer()) as model:
        result = clone.sakura("review", "--json", model=model, GIT_TRACE=os.fspath(trace))
    assert [(finding["path"], finding["line"]) for finding in result.json["findings"]] == [("app/cart.py", 1)]
    assert trace.read_text().count("built-in: git fetch") == 1, "for the changed file's old content"
