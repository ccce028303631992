"""Commits under `.sakura/`, direct and through the one pull request."""

import asyncio

import pytest

from sakura.errors import Conflict, Denied, InputError, Later
from sakura.github.auth import Token
from sakura.ports.snapshots import read_text
from tests.fakes.github.signed_in import connect

BRANCH = "sakura/memory"
LESSONS, FIRST, SECOND = ".sakura/memory.md", ".sakura/memory/first.md", ".sakura/memory/second.md"


async def commit(forge, files, **options):
    return await forge.memory.commit(await forge.memory.read(**options), "chore(sakura): learn", files)


def proposals(repo):
    return [pull for pull in repo.pulls.values() if pull.state == "open" and not pull.fork]


async def test_a_direct_commit_writes_and_deletes_at_once_and_skips_ci(repo, forge):
    repo.commit({FIRST: "old\n"})
    made = await commit(forge, {LESSONS: "经验\n", FIRST: None, ".sakura/never-there.md": None})
    assert repo.files(under=".sakura/") == {LESSONS: "经验\n"}
    assert repo.log()[0].message == "chore(sakura): learn\n\n[skip ci]"
    assert made == (repo.head, f"{repo.url}/blob/{repo.head}")


@pytest.mark.parametrize(
    "path",
    ["README.md", ".sakura", ".sakura/", ".sakura/../a", "/.sakura/a", ".sakura2/a", ".sakura/..\\a", ".sakura/.Git/a"],
)
async def test_a_path_outside_the_folder_refuses_the_whole_commit(repo, forge, path):
    with pytest.raises(InputError, match="commits nowhere else"):
        await commit(forge, {LESSONS: "fine\n", path: "not fine\n"})
    assert len(repo.log()) == 1


@pytest.mark.parametrize("propose", [False, True])
async def test_a_persons_edit_in_mid_commit_is_a_conflict_and_stays(github, repo, forge, propose):
    base = await forge.memory.read(propose=propose)
    if propose:
        repo.commit({LESSONS: "theirs\n"})
    else:
        github.when("createCommitOnBranch", lambda: repo.commit({LESSONS: "theirs\n"}))
    with pytest.raises(Conflict, match=LESSONS):
        await forge.memory.commit(base, "chore(sakura): learn", {LESSONS: "ours\n"})
    assert repo.read(LESSONS) == "theirs\n" and not repo.pulls


async def test_a_commit_to_other_files_meanwhile_is_no_conflict(github, repo, forge):
    github.when("createCommitOnBranch", lambda: repo.commit({"cart.py": "new\n"}))
    await commit(forge, {LESSONS: "ours\n"})
    assert (repo.read("cart.py"), repo.read(LESSONS)) == ("new\n", "ours\n")


@pytest.mark.parametrize("protected", [False, True])
async def test_writers_at_the_same_time_all_get_in(repo, forge, protected):
    repo.protected = {"main"} if protected else set()
    await asyncio.gather(*(commit(forge, {f".sakura/memory/{n}.md": f"{n}\n"}) for n in range(3)))
    assert len(repo.files(at=BRANCH if protected else None, under=".sakura/")) == 3
    assert len(repo.pulls) == protected


async def test_a_token_that_may_not_write_is_denied_and_opens_nothing(github, repo):
    async with connect(repo, Token(github.limited_token(contents="read", pull_requests="write"))) as forge:
        with pytest.raises(Denied):
            await commit(forge, {LESSONS: "ours\n"})
    assert list(repo.branches) == ["main"]


async def test_a_protected_branch_gets_one_pull_request_that_later_work_builds_on(repo, forge):
    repo.protected.add("main")
    await commit(forge, {FIRST: "one\n"})
    repo.commit({"cart.py": "newer code\n"})
    view = await forge.memory.read()
    await forge.memory.commit(view, "chore(sakura): learn", {SECOND: "two\n"})

    (pull,) = proposals(repo)
    assert (view.proposed, view.proposal_url, view.frozen) == (True, pull.url, False)
    assert await view.snapshot.read([FIRST, "cart.py"]) == {FIRST: b"one\n", "cart.py": b"newer code\n"}
    assert list(pull.changes()) == [FIRST, SECOND] and not repo.files(under=".sakura/")
    assert not any("[skip ci]" in made.message for made in repo.log(BRANCH))


async def test_a_forks_branch_of_the_same_name_is_not_taken_for_ours(repo, forge):
    repo.open_pull({LESSONS: "planted\n"}, branch=BRANCH, fork=True, author="outsider")
    await commit(forge, {FIRST: "one\n"}, propose=True)
    view = await forge.memory.read()
    assert LESSONS not in view.snapshot.files and view.proposal_url == proposals(repo)[0].url


@pytest.mark.parametrize("hold", ["approve", "enqueue"])
async def test_nothing_is_pushed_while_the_pull_request_is_approved_or_queued(repo, forge, hold):
    await commit(forge, {FIRST: "one\n"}, propose=True)
    earlier = await forge.memory.read()
    getattr(proposals(repo)[0], hold)()

    assert (await forge.memory.read()).frozen
    with pytest.raises(Later):
        await forge.memory.commit(earlier, "chore(sakura): learn", {SECOND: "two\n"})
    assert repo.read(SECOND, at=BRANCH) is None


async def test_an_outsiders_approval_or_one_taken_back_freezes_nothing(repo, forge):
    await commit(forge, {FIRST: "one\n"}, propose=True)
    (pull,) = proposals(repo)
    pull.approve(by="outsider")
    pull.approve()
    pull.review("Wait", state="CHANGES_REQUESTED")
    assert not (await forge.memory.read()).frozen


@pytest.mark.parametrize("ending", ["merge", "squash", "close"])
async def test_after_the_pull_request_ends_work_starts_again_from_the_default_branch(repo, forge, ending):
    await commit(forge, {FIRST: "one\n"}, propose=True)
    (ended,) = proposals(repo)
    ended.close() if ending == "close" else ended.merge(squash=ending == "squash")

    view = await forge.memory.read()
    assert (view.revision, view.proposed, FIRST in view.snapshot.files) == (repo.head, False, ending != "close")
    await commit(forge, {SECOND: "two\n"}, propose=True)
    (pull,) = proposals(repo)
    assert list(pull.changes()) == [SECOND]


async def test_a_commit_that_just_misses_the_merge_goes_into_the_next_pull_request(github, repo, forge):
    await commit(forge, {FIRST: "one\n"}, propose=True)
    github.when("createCommitOnBranch", lambda: proposals(repo)[0].merge(squash=True))
    await commit(forge, {SECOND: "two\n"})
    await commit(forge, {LESSONS: "three\n"})
    proposals(repo)[0].merge()
    assert set(repo.files(under=".sakura/")) == {FIRST, SECOND, LESSONS}


async def test_a_persons_edit_on_the_default_branch_outlives_a_waiting_proposal(repo, forge):
    repo.commit({LESSONS: "title\nfirst\nmiddle\nlast\n", ".sakura/old.md": "old\n", ".sakura/wrong.md": "a\n"})
    waiting = {LESSONS: "title\nour first\nmiddle\nlast\nlearned\n", ".sakura/old.md": None, ".sakura/wrong.md": "b\n"}
    await commit(forge, waiting | {FIRST: "one\n"}, propose=True)
    repo.commit({LESSONS: "title\ntheir first\nmiddle\nlast\n", ".sakura/wrong.md": None})
    merged = "title\ntheir first\nmiddle\nlast\nlearned\n"

    assert await read_text((await forge.memory.read()).snapshot, LESSONS) == merged
    await commit(forge, {SECOND: "two\n"})
    proposals(repo)[0].merge()

    assert repo.files(under=".sakura/") == {LESSONS: merged, FIRST: "one\n", SECOND: "two\n"}
    assert not any(webhook.payload.get("forced") for webhook in repo.webhooks)


@pytest.mark.parametrize("lost", [False, True])
@pytest.mark.parametrize("start", ["direct", "protected", "after a merge", "behind"])
async def test_whichever_request_fails_the_commit_is_made_once(github, start, lost):
    for position in range(100):
        repo = github.repo(f"acme/shop-{position}")
        repo.protected = set() if start == "direct" else {"main"}
        async with connect(repo) as forge:
            if start in ("after a merge", "behind"):
                await commit(forge, {FIRST: "one\n"})
                repo.commit({LESSONS: "theirs\n"}) if start == "behind" else repo.pulls[1].merge()
            fault = github.fail(502, skip=position, lost=lost)
            await commit(forge, {SECOND: "two\n"})
        log = repo.log("main" if start == "direct" else BRANCH)
        assert sum(SECOND in made.paths for made in log) == 1
        assert len(proposals(repo)) == (start != "direct")
        if not fault.fired:
            break
    assert position > 3
