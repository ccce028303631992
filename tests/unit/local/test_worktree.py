import os
import shutil

import pytest

from sakura.change.collect import collect
from sakura.errors import InputError
from sakura.local.selection import WORKING_TREE
from sakura.local.worktree import WorkingTree
from sakura.ports.snapshots import blob_id
from sakura.settings import Settings
from tests.scenarios.repos import Repo

LONG = "".join(f"line_{n} = {n}\n" for n in range(30))


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "shop", {"a.py": LONG, "src/b.py": "b = 1\n", ".gitignore": ".env\n"})


async def changed(repo, base=None):
    return {file.path: file.status for file in (await WorkingTree(repo.root).changes(base)).files}


async def diffs(repo):
    tree = WorkingTree(repo.root)
    changes = await tree.changes()
    found = await collect(changes, await tree.snapshot(changes.base), await tree.snapshot(changes.revision), Settings())
    return {diff.path: diff for diff in found}


def added(diff):
    return [(line.new, line.text) for line in diff.lines if line.sign == "+"]


async def test_committed_staged_unstaged_and_untracked_work_is_one_change(repo):
    repo.branch("work")
    repo.commit({"committed.py": "c = 1\n"})
    repo.write({"staged.py": "s = 1\n"})
    repo.git("add", "staged.py")
    repo.write({"a.py": LONG + "more = 1\n", "src/b.py": None, "new/untracked.py": "u = 1\n", ".env": "KEY=1\n"})
    assert await changed(repo) == {
        "committed.py": "added",
        "staged.py": "added",
        "a.py": "modified",
        "src/b.py": "deleted",
        "new/untracked.py": "added",
    }


async def test_a_file_added_to_main_after_the_branch_was_cut_appears_nowhere(repo):
    repo.branch("work")
    repo.commit({"work.py": "w = 1\n"})
    repo.switch("main")
    repo.commit({"x.py": "x = 1\n"})
    repo.switch("work")
    assert await changed(repo) == await changed(repo, "main") == {"work.py": "added"}


async def test_if_nothing_differs_the_last_commit_is_the_change_unless_a_base_was_named(repo):
    repo.commit({"last.py": "x = 1\n"})
    os.utime(repo.root / "a.py", (1, 1))
    assert await changed(repo) == {"last.py": "added"}
    assert await changed(repo, "main") == {}


async def test_the_only_commit_is_reviewed_whole(repo):
    assert set(await diffs(repo)) == {"a.py", "src/b.py", ".gitignore"}


async def test_with_no_commit_every_file_is_new(tmp_path):
    repo = Repo.create(tmp_path)
    assert await diffs(repo) == {}
    repo.write({"a.py": "a = 1\n"})
    assert added((await diffs(repo))["a.py"]) == [(1, "a = 1")]
    with pytest.raises(InputError, match="no commit yet"):
        await changed(repo, "main")


async def test_a_detached_head_and_a_linked_worktree_are_compared_with_the_default_branch(repo, tmp_path):
    repo.git("worktree", "add", "--detach", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    linked.commit({"one.py": "x = 1\n"})
    linked.write({"two.py": "y = 2\n"})
    assert await changed(linked) == {"one.py": "added", "two.py": "added"}


@pytest.mark.parametrize("name", ["main", "master"])
async def test_with_no_remote_the_default_branch_is_main_or_master(tmp_path, name):
    repo = Repo.create(tmp_path, {"a.py": "a = 1\n"}, branch=name)
    repo.branch("work")
    assert (await WorkingTree(repo.root).about()).default_branch == name


async def test_the_remote_names_the_default_branch(repo, tmp_path):
    repo.branch("release/next")
    repo.commit({"released.py": "r = 1\n"})
    clone = repo.clone(tmp_path / "clone")
    clone.commit({"one.py": "x = 1\n"})
    clone.commit({"two.py": "y = 2\n"})
    assert (await WorkingTree(clone.root).about()).default_branch == "release/next"
    assert set(await changed(clone)) == {"one.py", "two.py"}
    assert set(await changed(clone, "main")) == {"released.py", "one.py", "two.py"}


async def test_a_shallow_clone_says_what_to_fetch_only_when_history_is_lacking(repo, tmp_path):
    repo.commit({"last.py": "x = 1\n"})
    clone = repo.clone(tmp_path / "clone", "--depth=1")
    with pytest.raises(InputError, match="git fetch --unshallow"):
        await changed(clone)
    clone.write({"new.py": "n = 1\n"})
    assert await changed(clone) == {"new.py": "added"}


@pytest.mark.parametrize("base", ["nowhere", "--output=leak", "HEAD:a.py"])
async def test_an_unknown_base_is_named(repo, base):
    with pytest.raises(InputError, match=f"--base {base}: there is no such"):
        await changed(repo, base)


async def test_unrelated_histories_ask_for_another_base(repo):
    repo.git("checkout", "--orphan", "pages")
    repo.commit({"index.html": "<p>\n"})
    with pytest.raises(InputError, match="no commit in common"):
        await changed(repo)


async def test_a_subfolder_stands_for_its_repository(repo):
    assert (await WorkingTree.around(repo.root / "src")).root == repo.root.resolve()


async def test_a_move_is_a_rename_even_before_it_is_staged(repo):
    repo.write({"a.py": None, "moved here.py": LONG})
    (diff,) = (await diffs(repo)).values()
    assert (diff.path, diff.status, diff.old_path) == ("moved here.py", "renamed", "a.py")
    assert "nothing to read" in diff.skipped


@pytest.mark.parametrize(
    "path", ["文档/a b.py", 'say "hi".py', "x b/y.py", "tab\tand\nline.py", "-n", ":(glob)*", "a\\b"]
)
async def test_any_path_keeps_its_name(repo, path):
    repo.write({path: "x = 1\n"})
    assert added((await diffs(repo))[path]) == [(1, "x = 1")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
async def test_a_file_reads_the_same_however_it_was_saved(repo, encoding, ending):
    repo.write({"menu.py": f"first = 'café'{ending}last = 2".encode(encoding), "next.py": "n = '樱'\n"})
    found = await diffs(repo)
    assert (found["menu.py"].status, added(found["menu.py"])) == ("added", [(1, "first = 'café'"), (2, "last = 2")])
    assert added(found["next.py"]) == [(1, "n = '樱'")]


async def test_files_with_nothing_to_read_are_skipped_with_the_reason(repo):
    repo.write({"a.py": LONG.replace("\n", "\r\n"), "empty.py": "", "pack.zip": b"PK\0\1", "blob": b"\0\1\2"})
    (repo.root / "src/b.py").chmod(0o755)
    (repo.root / "link").symlink_to("a.py")
    Repo.create(repo.root / "nested", {"n.py": "n = 1\n"})
    repo.commit()
    reasons = {path: diff.skipped for path, diff in (await diffs(repo)).items()}
    assert reasons == {
        "a.py": "only its line endings or encoding changed, so there is nothing to read",
        "empty.py": "empty, so there is nothing to read",
        "pack.zip": "binary",
        "blob": "binary",
        "src/b.py": "only its mode changed, so there is nothing to read",
        "link": "symbolic link",
        "nested": "submodule",
    }


async def test_a_link_that_becomes_a_file_and_a_file_that_becomes_a_folder_are_read(repo):
    (repo.root / "link.py").symlink_to("a.py")
    repo.commit()
    repo.write({"link.py": None, "a.py": None})
    repo.write({"link.py": "real = 1\n", "a.py/inner.py": "inner = 1\n"})
    found = await diffs(repo)
    assert (added(found["link.py"]), added(found["a.py/inner.py"])) == ([(1, "real = 1")], [(1, "inner = 1")])
    assert found["a.py"].status == "deleted"


@pytest.mark.parametrize("attribute", ["linguist-generated", "export-ignore", "-diff", "binary"])
async def test_a_change_cannot_hide_its_file_with_an_attribute(repo, attribute):
    repo.write({".gitattributes": f"*.py {attribute}\n", "src/b.py": "b = 2\n"})
    assert added((await diffs(repo))["src/b.py"]) == [(1, "b = 2")]


async def test_an_unfinished_merge_is_reviewed_as_it_stands(repo):
    repo.branch("work")
    repo.commit({"src/b.py": "b = 2\n"})
    repo.switch("main")
    repo.commit({"src/b.py": "b = 3\n"})
    repo.git("read-tree", "-m", "main^", "main", "work")
    repo.write({"src/b.py": "b = 5\n", "new.py": "n = 1\n"})
    assert added((await diffs(repo))["src/b.py"]) == [(1, "b = 5")]


async def test_the_users_git_config_changes_nothing_and_nothing_is_run_or_written(repo, tmp_path):
    repo.commit({".gitattributes": "*.py diff=tool filter=tool\n", "文档.py": "a = 1\n\nb = 1\n"})
    repo.write({"文档.py": "a = 1\n\nb = 2\n", "new.py": "n = 1\n"})
    os.utime(repo.root / "a.py", (1, 1))
    expected = await diffs(repo)
    program = tmp_path / "hooks" / "post-index-change"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    programs = ("diff.external", "diff.tool.textconv", "diff.tool.command", "core.fsmonitor", "filter.tool.clean")
    switches = ("diff.noprefix", "diff.mnemonicPrefix", "diff.suppressBlankEmpty", "core.splitIndex", "diff.relative")
    others = {"color.ui": "always", "core.quotePath": "false", "diff.context": 0, "core.hooksPath": program.parent}
    for key, value in (dict.fromkeys(programs, program) | dict.fromkeys(switches, "true") | others).items():
        repo.git("config", key, value)

    def stamps():
        return {path: path.lstat().st_mtime_ns for path in tmp_path.rglob("*")}

    before = stamps()
    assert await diffs(repo) == expected
    assert stamps() == before


async def test_the_snapshot_holds_neither_ignored_files_nor_what_a_link_leads_to(repo, tmp_path):
    outside = tmp_path / "outside"
    shutil.move(repo.root / "src", outside)
    for name in ("src", ".sakura"):
        (repo.root / name).symlink_to(outside)
    (repo.root / "link.py").symlink_to(outside / "b.py")
    repo.write({".env": "KEY=1\n"})
    snapshot = await WorkingTree(repo.root).snapshot(WORKING_TREE)
    wanted = [".env", "src/b.py", ".sakura/b.py", "link.py", "../outside/b.py", ".git/config"]
    assert await snapshot.read(wanted) == {"link.py": bytes(outside / "b.py")}


async def test_the_snapshot_gives_gits_ids_for_clean_and_edited_files(repo):
    repo.write({"src/b.py": "b = 22\n"})
    files = (await WorkingTree(repo.root).snapshot(WORKING_TREE)).files
    assert files["a.py"] == (blob_id(LONG.encode()), len(LONG), "file")
    assert files["src/b.py"] == (blob_id(b"b = 22\n"), 7, "file")


async def test_memory_is_seen_as_soon_as_it_is_written_even_if_git_ignores_it(repo):
    repo.commit({".sakura/old.md": "old"})
    repo.write({".gitignore": ".sakura/\n"})
    tree = WorkingTree(repo.root)
    await tree.snapshot(WORKING_TREE)
    repo.write({".sakura/old.md": None, ".sakura/entries/new.md": "new"})
    files = (await tree.snapshot(WORKING_TREE)).files
    assert [path for path in files if path.startswith(".sakura")] == [".sakura/entries/new.md"]


async def test_files_outside_a_sparse_checkout_are_readable_and_not_deleted(repo):
    repo.git("sparse-checkout", "set", "--cone", "docs")
    repo.write({"new.py": "n = 1\n"})
    assert await changed(repo) == {"new.py": "added"}
    assert await (await WorkingTree(repo.root).snapshot(WORKING_TREE)).read(["src/b.py"]) == {"src/b.py": b"b = 1\n"}


async def test_languages_are_counted_in_bytes_without_vendored_code(repo):
    repo.write({"web/app.ts": "let a\n", "node_modules/x/index.js": "let b\n"})
    assert (await WorkingTree(repo.root).about()).languages == {"Python": len(LONG) + 6, "TypeScript": 6}


async def test_a_plain_folder_has_files_but_no_change(tmp_path):
    Repo(tmp_path).write(
        {"a.py": "a = 1\n", ".env": "KEY=1\n", ".gitignore": "out/\n", "out/x": "", ".sakura/m.md": ""}
    )
    tree = await WorkingTree.around(tmp_path)
    assert set((await tree.snapshot((await tree.about()).default_head)).files) == {"a.py", ".sakura/m.md"}
    with pytest.raises(InputError, match="not in a git repository"):
        await tree.changes()
