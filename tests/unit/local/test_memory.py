import asyncio
from pathlib import Path

import pytest

from sakura.errors import Conflict, InputError
from sakura.learning.commit import commit_memory, redo_on_conflict
from sakura.local.memory import WorkingMemory
from sakura.ports.snapshots import read_text


@pytest.fixture
def root(tmp_path):
    (tmp_path / "shop").mkdir()
    return tmp_path / "shop"


def files_in(folder):
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*") if file.is_file()}


async def write(root, files):
    memory = WorkingMemory(root)
    await memory.commit(await memory.read(), "subject", files)


async def test_a_commit_writes_and_deletes_and_leaves_nothing_else_behind(root):
    await write(root, {".sakura/a.md": "a", ".sakura/rules/b.md": "b"})
    await write(root, {".sakura/a.md": None})
    assert files_in(root) == {".sakura/rules/b.md": "b"}


async def test_a_file_edited_meanwhile_is_a_conflict_and_nothing_is_written(root):
    await write(root, {".sakura/b.md": "old"})
    memory = WorkingMemory(root)
    view = await memory.read()
    (root / ".sakura/b.md").write_text("theirs")
    with pytest.raises(Conflict):
        await memory.commit(view, "subject", {".sakura/a.md": "a", ".sakura/b.md": "ours"})
    assert files_in(root) == {".sakura/b.md": "theirs"}


async def test_a_write_that_fails_halfway_is_undone(root):
    await write(root, {".sakura/a.md": "old", ".sakura/rules": "a file where a folder is needed"})
    with pytest.raises(InputError, match="Nothing was changed"):
        await write(root, {".sakura/a.md": "new", ".sakura/rules/b.md": "b"})
    assert (root / ".sakura/a.md").read_text() == "old"


@pytest.mark.parametrize(("link", "target"), [(".sakura", ""), (".sakura/rules", ""), (".sakura/rules/a.md", "a.md")])
async def test_no_write_follows_a_link_out_of_the_folder(root, tmp_path, link, target):
    (outside := tmp_path / "outside").mkdir()
    (outside / "a.md").write_text("untouched")
    (root / link).parent.mkdir(parents=True, exist_ok=True)
    (root / link).symlink_to(outside / target)
    with pytest.raises(InputError, match=f"{Path(link).name} is a symbolic link"):
        await write(root, {".sakura/rules/a.md": "ours"})
    assert files_in(outside) == {"a.md": "untouched"}


async def test_nothing_is_written_outside_the_folder(root):
    with pytest.raises(InputError, match="outside"):
        await write(root, {"README.md": "ours"})
    assert files_in(root) == {}


async def test_writers_at_once_are_each_redone_on_top_of_the_others(root):
    @redo_on_conflict
    async def append(number):
        view = await WorkingMemory(root).read()
        text = f"{await read_text(view.snapshot, '.sakura/a.md') or ''}{number}\n"
        await commit_memory(WorkingMemory(root), view, "subject", {".sakura/a.md": text})

    await asyncio.gather(*map(append, range(10)))
    assert sorted((root / ".sakura/a.md").read_text().split()) == list("0123456789")


async def test_an_edit_that_changes_nothing_makes_no_commit(root):
    await write(root, {".sakura/a.md": "a"})
    view, files = await WorkingMemory(root).read(), {".sakura/a.md": "a", ".sakura/absent.md": None}

    assert await commit_memory(WorkingMemory(root), view, "subject", files) is None
