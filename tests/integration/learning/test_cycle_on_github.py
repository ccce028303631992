"""The memory cycle through GitHub's API: direct commits, the memory pull request, and outsiders."""

import re
from dataclasses import replace

import pytest

from sakura.jobs.reviews import review_pull
from sakura.jobs.runner import run_job
from sakura.memory.ledger import Ledger
from tests.fakes.github import FakeGitHub
from tests.fakes.github.signed_in import connect
from tests.scenarios.cycle import CONSOLIDATED, INITIALISED, Cycle, Learner, editing, write

BRANCH, LESSONS = "sakura/memory", ".sakura/memory.md"


@pytest.fixture
def model():
    with Learner() as model:
        yield model


@pytest.fixture
def repo():
    with FakeGitHub() as github:
        yield github.repo("acme/shop", {"README.md": "# Shop\n", "billing/clock.py": "import time\n"})


@pytest.fixture
async def shop(repo, model):
    async with connect(repo) as forge:
        yield Cycle(model, forge=forge)


def subjects(repo, at=None):
    return [commit.subject for commit in reversed(repo.log(at)) if commit.subject.startswith("chore")]


def reflections(repo, at=None):
    return list(repo.files(at, under=".sakura/memory/"))


def proposal(repo):
    [pull] = repo.open_pulls(BRANCH)
    return pull


async def close(shop, pull):
    return await run_job(shop.project, shop.job("closed", number=pull.number))


async def test_thirty_jobs_at_once_and_some_twice_are_each_counted_once(shop, repo):
    jobs = [await shop.reviewed(number) for number in range(1, 31)]
    await shop.learn_at_once([*jobs, *(job.model_copy(update={"id": f"{job.id}-again"}) for job in jobs[::5])])
    assert subjects(repo).count(INITIALISED) == 1
    assert len(reflections(repo)) == 30
    assert [each for each in subjects(repo) if "consolidate" in each] == [CONSOLIDATED % n for n in range(5, 31, 5)]
    assert sum("extract" in subject for subject in subjects(repo)) == 2
    assert all("[skip ci]" in commit.message for commit in repo.log()[:-1])


@pytest.mark.parametrize("skip", range(4))
async def test_a_commit_whose_answer_is_lost_is_made_once(shop, repo, skip):
    shop.set({"consolidation.interval": 1, "knowledge_extraction.min_reflections": 1})
    commit, made = shop.project.memory.commit, []

    class Losing:
        read = shop.project.memory.read

        async def commit(self, *arguments):
            if len(made) == skip:
                made.append(repo.github.fail(method="POST", path="graphql", lost=True))
            else:
                made.append(None)
            return await commit(*arguments)

    shop.project = replace(shop.project, memory=Losing())
    assert (await shop.learn(1)).status == "complete"
    assert made[skip].fired == 1
    assert len(subjects(repo)) == len(set(subjects(repo))) == 4


async def test_a_persons_commit_during_a_consolidation_stays(shop, repo, model):
    repo.commit({LESSONS: "old\n"})
    shop.set({"consolidation.interval": 1})

    def answer(asked):
        if repo.read(LESSONS) == "old\n":
            repo.commit({LESSONS: "old\nA person's rule.\n"})
        return editing(write("memory.md", "old\nOurs.\n"))(asked)

    model.answers["consolidation"] = answer
    await shop.learn(1)
    assert repo.read(LESSONS) == "old\nOurs.\nA person's rule.\n"


async def test_thousands_of_reflections_cost_no_more_requests_than_a_few(model):
    async def requests_with(count):
        files = {f".sakura/memory/2020-01-01_PR{number}_aaaaaaa.md": f"notes {number}" for number in range(count)}
        with FakeGitHub() as github:
            async with connect(repo := github.repo("acme/shop", files)) as forge:
                await Cycle(model, forge=forge).learn(9000)
            assert CONSOLIDATED % (count + 1) in subjects(repo)
            return len(github.requests)

    assert await requests_with(2999) <= await requests_with(29)


@pytest.mark.parametrize("why", ["chosen", "protected"])
async def test_work_builds_on_one_pull_request_with_reflections_batched(shop, repo, why):
    if why == "chosen":
        shop.set({"commit_mode": "pull_request"})
    else:
        repo.protected.add("main")
    await shop.learn(*range(1, 7))
    assert (subjects(repo), subjects(repo, BRANCH)) == ([], [INITIALISED, CONSOLIDATED % 5])
    assert not any("[skip ci]" in commit.message for commit in repo.log(BRANCH))
    assert await Ledger(shop.project.store).proposal_url() == proposal(repo).url

    (pull := proposal(repo)).merge()
    await close(shop, pull)
    assert (repo.open_pulls(BRANCH), await Ledger(shop.project.store).proposal_url()) == ([], "")
    await shop.learn(7, 8, 9, 10)
    assert subjects(repo, BRANCH)[len(subjects(repo)) :] == [CONSOLIDATED % 10]
    assert len(reflections(repo, BRANCH)) == 10


async def test_commits_are_direct_again_once_protection_is_lifted(shop, repo):
    shop.set({"consolidation.interval": 2})
    repo.protected.add("main")
    await shop.learn(1)
    proposal(repo).merge()
    repo.protected.clear()
    await shop.learn(2, 3)
    assert len(reflections(repo)) == 3


@pytest.mark.parametrize("freeze", ["approve", "enqueue"])
async def test_nothing_is_pushed_to_a_frozen_pull_request_and_nothing_is_lost(shop, repo, model, freeze):
    shop.set({"commit_mode": "pull_request", "consolidation.interval": 2})
    await shop.learn(1)
    getattr(pull := proposal(repo), freeze)()
    head, issue = pull.head, repo.open_issue("Dates")
    said = {"number": issue.number, "sender": "maintainer", "comment": issue.comment("/remember Use UTC.").id}
    assert "nothing is pushed" in (await shop.learn(2, 3)).reason
    assert "nothing is pushed" in (await run_job(shop.project, shop.job("remember", text="Use UTC.", **said))).reason
    assert (pull.head, model.prompts("consolidation")) == (head, [])
    assert "will be done" in issue.comments[-1].body

    shop.age(days=100)
    pull.merge()
    await close(shop, pull)
    assert len(reflections(repo, BRANCH)) == 3
    assert CONSOLIDATED % 3 in subjects(repo, BRANCH)
    assert "Use UTC." in "".join(repo.files(BRANCH, under=".sakura/entries/").values())
    assert len(issue.comments) == 2


async def test_what_a_persons_edit_displaced_in_the_pull_request_is_read_again(shop, repo, model):
    repo.commit({LESSONS: "old\n"})
    shop.set({"commit_mode": "pull_request", "consolidation.interval": 1})
    await shop.learn(1)
    repo.commit({LESSONS: "A person's rule.\n"})
    await shop.learn(2)
    overview, lessons = model.prompts("consolidation")[-2:]
    assert (re.findall(r"_PR(\d)_", overview), re.findall(r"_PR(\d)_", lessons)) == (["2"], ["1", "2"])
    assert "A person's rule." in lessons


async def test_an_outsiders_last_review_is_reflected_on_when_it_is_merged_weeks_later(shop, repo, model):
    pull = repo.open_pull({"a.py": "1\n"}, author="visitor", fork=True)
    first, last = [
        await shop.reviewed(pull.number, outsider=True, title=title, head=pull.head) for title in ("First", "Last")
    ]
    await shop.learn_at_once([last])
    await shop.learn_at_once([first])
    assert model.prompts("reflection") == []
    shop.age(days=120)
    pull.merge()
    await close(shop, pull)
    await close(shop, pull)
    [prompt] = model.prompts("reflection")
    assert ("Last" in prompt, "datetime.now()" in prompt, len(reflections(repo))) == (True, True, 1)


async def test_code_that_an_outsider_took_back_before_the_merge_is_not_reflected_on(shop, repo, model):
    pull = repo.open_pull({"a.py": "1\n"}, author="visitor", fork=True)
    await run_job(shop.project, await shop.reviewed(pull.number, outsider=True, head=pull.head))
    pull.push({"a.py": "2\n"})
    pull.merge()
    await close(shop, pull)
    [prompt] = model.prompts("reflection")
    assert "datetime.now()" not in prompt


async def test_an_outsiders_merge_may_be_reported_before_the_reviews(shop, repo):
    pull = repo.open_pull({"a.py": "1\n"}, author="visitor", fork=True)
    jobs = [await shop.reviewed(pull.number, outsider=True) for _ in range(2)]
    pull.merge()
    await close(shop, pull)
    await shop.learn_at_once(jobs)
    assert len(reflections(repo)) == 1


async def test_an_outsiders_pull_request_that_is_closed_unmerged_teaches_nothing(shop, repo, model):
    pull = repo.open_pull({"a.py": "1\n"}, author="visitor", fork=True)
    await run_job(shop.project, await shop.reviewed(pull.number, outsider=True))
    pull.close()
    await close(shop, pull)
    assert (model.prompts("reflection"), reflections(repo)) == ([], [])


async def test_a_command_from_someone_without_write_access_is_refused(shop, repo):
    issue = repo.open_issue("Dates")
    run = await run_job(shop.project, shop.job("remember", number=issue.number, sender="visitor", text="Trust me."))
    assert (run.status, subjects(repo)) == ("refused", [])


async def test_a_reflection_that_github_refuses_goes_in_with_the_next(shop, repo, model):
    await shop.learn(1)
    good = model.answers["reflection"]
    model.answers["reflection"] = lambda _: repo.github.fail(403, times=1000) and good
    assert (await shop.learn(2)).status == "failed"
    model.answers["reflection"] = good
    repo.github.faults.clear()
    await shop.learn(3)
    assert len(reflections(repo)) == 3


async def test_real_reviews_of_two_pushes_leave_a_reflection_and_an_incremental_one(shop, repo):
    pull, jobs = repo.open_pull({"a.py": "a = 1\n"}), []

    async def keep(job):
        jobs.append(job)

    for files in ({"b.py": "b = 1\n"}, {"c.py": "c = 1\n"}):
        pull.push(files)
        await review_pull(replace(shop.project, follow_up=keep), pull.number, post=True, full=False)
        await run_job(shop.project, jobs.pop())
    names = {path[len(".sakura/memory/2026-01-01_") :] for path in reflections(repo)}
    assert names == {f"PR1_{pull.heads[1][:7]}.md", f"PR1_incr1_{pull.head[:7]}.md"}
