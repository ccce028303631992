import asyncio
import os
import subprocess
import sys
import time

import pytest

from sakura.errors import InputError
from sakura.local.storage import KEEP_BLOB_SECONDS, FolderBlobs, open_store
from tests.fakes.storage import held_store
from tests.scenarios.contracts import SHOP, BlobsContract, Count, StateContract

COUNT_TO_TWENTY = """
import asyncio
from sakura.local.storage import open_store
from tests.scenarios.contracts import SHOP, Count, add_one

with open_store(SHOP) as store:
    for _ in range(20):
        asyncio.run(store.update("count", Count, add_one))
"""


class TestEveryStore(StateContract, BlobsContract):
    @pytest.fixture(params=["on disk", "in memory"])
    def store(self, request):
        with open_store(SHOP) as store:
            yield store if request.param == "on disk" else held_store()

    @pytest.fixture
    def state(self, store):
        return store.state

    @pytest.fixture
    def blobs(self, store):
        return store.blobs


def test_processes_that_start_together_lose_no_update(pytestconfig):
    counters = [subprocess.Popen([sys.executable, "-c", COUNT_TO_TWENTY], cwd=pytestconfig.rootpath) for _ in range(4)]
    assert [counter.wait() for counter in counters] == [0] * 4
    with open_store(SHOP) as store:
        assert asyncio.run(store.get("count", Count)).value == 80


async def test_old_blobs_are_pruned_with_their_folders(tmp_path):
    blobs = FolderBlobs(tmp_path)
    await blobs.put(f"{SHOP}/runs/old/receipt", b"old")
    long_ago = time.time() - KEEP_BLOB_SECONDS - 60
    for path in tmp_path.rglob("*"):
        os.utime(path, (long_ago, long_ago))
    await blobs.put(f"{SHOP}/runs/new/receipt", b"new")
    blobs.prune()
    assert [path.name for path in (tmp_path / SHOP / "runs").iterdir()] == ["new"]
    assert await blobs.get(f"{SHOP}/runs/new/receipt") == b"new"


async def test_no_key_leads_out_of_the_folder(tmp_path):
    await FolderBlobs(tmp_path / "blobs").put("../outside", b"data")
    assert [path.name for path in tmp_path.iterdir()] == ["blobs"]


def test_a_home_that_cannot_be_made_names_the_variable(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SAKURA_HOME", str(tmp_path / "file" / "home"))
    with pytest.raises(InputError, match="set SAKURA_HOME"), open_store(SHOP):
        pass


def test_a_damaged_database_is_named(sakura_home):
    (sakura_home / "state.sqlite").write_text("not a database" * 20)
    with pytest.raises(InputError, match=r"state\.sqlite.*delete it"), open_store(SHOP):
        pass
