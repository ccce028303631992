"""Reading a commit's files, exactly and in few requests."""

import asyncio
import random
import tracemalloc

import pytest

from sakura.errors import Later, NotFound
from sakura.github.pack import add_to_pack, verified_blobs
from sakura.ports.snapshots import blob_id
from tests.fakes.github import Executable, Submodule, Symlink
from tests.fakes.github.signed_in import connect
from tests.fakes.server import Response
from tests.fakes.storage import HeldBlobs

AWKWARD = {
    "latin.txt": b"caf\xe9\n",
    "logo.png": b"\x89PNG\0\xff",
    "empty.py": b"",
    'say "hi"\\.py': b"quoted\n",
    "文档/a b.md": "中文\r\n".encode(),
    "utf16.txt": "text".encode("utf-16"),
    "long.txt": b"row\n" * 150_000,
    "version.py": b"v = '$Format:%H$'\n",
}


def paths_asked(github):
    return [request.path.removeprefix("/repos/acme/shop") for request in github.requests]


async def test_a_whole_snapshot_costs_a_tree_and_an_archive_and_later_steps_nothing(github, repo):
    repo.commit(AWKWARD | {"run": Executable("true\n"), "link": Symlink("../secret"), "lib": Submodule("1" * 40)})
    blobs = HeldBlobs()
    for _ in range(2):
        async with connect(repo, blobs=blobs) as forge:
            snapshot = await forge.snapshot(repo.head, whole=True)
            read = await snapshot.read([*AWKWARD, "link", "lib", "absent"])
        assert snapshot.whole and read == AWKWARD | {"link": b"../secret"}
        assert len(github.requests) == 3
    assert [snapshot.files[path].mode for path in ("run", "link", "lib")] == ["executable", "symlink", "submodule"]
    assert all(key.startswith("acme/shop/") for key in blobs.data)


@pytest.mark.parametrize("attributes", ["* export-ignore", "* export-subst", "* text eol=crlf"])
async def test_a_commit_cannot_hide_or_alter_its_files_through_its_attributes(github, repo, attributes):
    repo.commit(AWKWARD | {".gitattributes": attributes})
    blobs, asked = HeldBlobs(), []
    for _ in range(2):
        async with connect(repo, blobs=blobs) as forge:
            snapshot = await forge.snapshot(repo.head, whole=True)
            assert snapshot.whole and await snapshot.read(AWKWARD) == AWKWARD
        asked.append(paths_asked(github))
    assert asked[0] == asked[1] and asked[0].count("/graphql") <= 1


async def test_a_lazy_snapshot_costs_one_tree_and_reads_exact_bytes_in_batches(github, repo, forge):
    many = {f"src/{n}.py": f"x = {n}\n".encode() for n in range(150)}
    snapshot = await forge.snapshot(repo.commit(AWKWARD | many))
    assert not snapshot.whole and len(github.requests) == 1

    assert await snapshot.read([*AWKWARD, *many]) == AWKWARD | many
    assert paths_asked(github).count("/graphql") == 2
    assert sum("/git/blobs/" in path for path in paths_asked(github)) == 4


async def test_snapshots_share_what_they_have_in_common(github, repo, forge):
    base, head = repo.head, repo.commit({"README.md": "# Store\n"})
    await forge.snapshot(head, whole=True)
    old = await forge.snapshot(base)
    github.requests.clear()

    assert (await old.read(["cart.py"]))["cart.py"].startswith(b"line 1\n")
    assert not github.requests
    assert await asyncio.gather(*(old.read(["README.md"]) for _ in range(5))) == [{"README.md": b"# Shop\n"}] * 5
    assert len(github.requests) == 1


async def test_callers_at_the_same_time_share_one_download(github, repo, forge):
    async def read(whole):
        return await (await forge.snapshot(repo.head, whole=whole)).read(["README.md"])

    assert await asyncio.gather(*map(read, [True, False] * 3)) == [{"README.md": b"# Shop\n"}] * 6
    assert len(github.requests) == 3


async def test_a_truncated_tree_is_walked(repo, forge):
    repo.commit({f"a{n % 2}/b{n % 3}/{n}.py": f"{n}\n" for n in range(30)})
    repo.tree_limit = 8
    assert set((await forge.snapshot(repo.head)).files) == set(repo.files())


async def test_past_the_archives_limit_files_are_read_on_demand(repo):
    repo.commit({"data.txt": "x" * 5000})
    async with connect(repo, archive_bytes=4000) as forge:
        snapshot = await forge.snapshot(repo.head, whole=True)
        assert not snapshot.whole and await snapshot.read(["README.md"]) == {"README.md": b"# Shop\n"}


@pytest.mark.parametrize("failure", [502, 404, Response(200, b"no archive"), Response(200, b"\x1f\x8b\x08\0cut short")])
async def test_when_the_archive_fails_files_are_read_on_demand(github, repo, forge, failure):
    github.fail(failure, path="codeload", times=9)
    snapshot = await forge.snapshot(repo.head, whole=True)
    assert not snapshot.whole and await snapshot.read(["README.md"]) == {"README.md": b"# Shop\n"}


async def test_a_rate_limit_on_the_archive_is_waited_out_and_not_taken_for_a_failure(github, repo, forge):
    github.fail(Response(429, {}, {"retry-after": 600}), path="tarball")
    with pytest.raises(Later):
        await forge.snapshot(repo.head, whole=True)
    assert (await forge.snapshot(repo.head, whole=True)).whole


async def test_a_branch_is_read_as_it_is_now(repo, forge):
    await forge.snapshot("main")
    repo.commit({"new.py": "x\n"})
    assert "new.py" in (await forge.snapshot("main")).files


async def test_an_unknown_commit_is_not_found(forge):
    with pytest.raises(NotFound):
        await forge.snapshot("0" * 40, whole=True)


def test_repacking_holds_only_a_small_part_of_the_archive(repo, tmp_path):
    files = {f"{n}.bin": random.Random(n).randbytes(100_000) for n in range(100)}
    (tmp_path / "archive").write_bytes(repo.objects.archive(repo.at(repo.commit(files)), "wrapper"))
    wanted = set(map(blob_id, files.values()))

    tracemalloc.start()
    packed = add_to_pack(tmp_path / "pack", verified_blobs(tmp_path / "archive", wanted))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert packed == wanted and peak < 2_000_000
