"""`/remember` and `/forget`, said in a comment on GitHub."""

import re
from contextlib import suppress

import pytest

from sakura.errors import Unavailable
from sakura.jobs.runner import run_job
from sakura.learning import remember as entries
from sakura.memory.entries.entry import INDEX, parse_entry
from sakura.settings import Settings
from tests.fakes.github import FakeGitHub
from tests.fakes.github.signed_in import connect
from tests.scenarios.cycle import Cycle, Learner
from tests.scenarios.entries import entry_file

WIDTH = ".sakura/entries/width.md"
DECIMAL = ".sakura/entries/use-decimal-for-money.md"


@pytest.fixture
def repo():
    with FakeGitHub() as github:
        yield github.repo("acme/shop", {"cart.py": "a\n"} | entry_file("width", "Lines are 100 wide."))


@pytest.fixture
def pull(repo):
    return repo.open_pull({"cart.py": "b\n"})


@pytest.fixture
async def cycle(repo):
    with Learner() as model:
        async with connect(repo) as forge:
            yield Cycle(model, forge=forge)
        assert model.calls == []


def said(cycle, subject, kind, text, by="maintainer"):
    comment = subject.comment(f"/{kind} {text}", by=by)
    return cycle.job(kind, number=subject.number, comment=comment.id, text=text, sender=by, asked=True)


def answers(subject):
    return [comment.body for comment in subject.comments if comment.author == FakeGitHub.bot]


def linked(repo, answer):
    """The text of the file that the answer links to."""
    revision, path = re.search(r"/blob/(\w+)/(\S+)\)", answer).groups()
    return repo.read(path, at=revision)


async def test_remember_saves_the_words_with_the_comment_as_source_and_answers_with_a_link(cycle, repo, pull):
    run = await run_job(cycle.project, said(cycle, pull, "remember", "Use Decimal for money."))

    entry = parse_entry(DECIMAL, repo.read(DECIMAL))
    [answer] = answers(pull)
    assert run.status == "complete"
    assert (entry.content, entry.sources, entry.learned) == ("Use Decimal for money.", (pull.comments[0].url,), False)
    assert linked(repo, answer) == repo.read(DECIMAL)
    assert "use-decimal-for-money" in repo.read(INDEX)


async def test_remember_in_a_review_thread_has_that_comment_as_source(cycle, repo, pull):
    [comment] = pull.review_comment("cart.py", 1, "/remember Use Decimal for money.").comments
    job = cycle.job("remember", number=pull.number, comment=comment.id, text="Use Decimal for money.")

    await run_job(cycle.project, job)

    assert parse_entry(DECIMAL, repo.read(DECIMAL)).sources == (comment.url,)


async def test_forget_removes_the_entry_and_links_to_what_it_said(cycle, repo):
    issue = repo.open_issue("Style")

    await run_job(cycle.project, said(cycle, issue, "forget", "`Width`"))

    assert WIDTH not in repo.files()
    assert "Lines are 100 wide." in linked(repo, *answers(issue))


@pytest.mark.parametrize(("kind", "text"), [("remember", "Use Decimal for money."), ("forget", "width")])
async def test_an_outsider_changes_nothing(cycle, repo, pull, kind, text):
    head = repo.head

    run = await run_job(cycle.project, said(cycle, pull, kind, text, by="stranger"))

    assert (run.status, repo.head, answers(pull)) == ("refused", head, [])


@pytest.mark.parametrize(
    ("kind", "text", "word"), [("remember", "Use Decimal.", "Remembered"), ("forget", "width", "Forgot")]
)
async def test_a_step_that_runs_again_commits_once_and_answers_once(cycle, repo, pull, kind, text, word):
    job, before = said(cycle, pull, kind, text), len(repo.log())
    repo.github.fail(method="POST", path="/comments$", lost=True)

    for _ in range(3):
        with suppress(Unavailable):
            await getattr(entries, kind)(cycle.project, job, Settings())

    [answer] = answers(pull)
    assert word in answer
    assert len(repo.log()) == before + 1


@pytest.mark.parametrize(
    ("kind", "text", "memory", "reply"),
    [
        ("remember", "", {}, "Write what to remember"),
        pytest.param("remember", "word " * 2001, {}, "10,000 characters", id="too long"),
        ("forget", "", {}, "Write an entry's name"),
        ("forget", "widht", {}, "did you mean 'width'"),
        ("forget", "@everyone", {}, "no entry named '@\u200beveryone'"),
        ("remember", "Use Decimal.", {"enabled": False}, "switched off"),
    ],
)
async def test_a_command_that_cannot_be_obeyed_is_told_why(cycle, repo, pull, kind, text, memory, reply):
    cycle.set(memory)
    head = repo.head

    await run_job(cycle.project, said(cycle, pull, kind, text))

    [answer] = answers(pull)
    assert reply in answer
    assert repo.head == head


async def test_the_answer_names_an_evicted_entry_in_the_readers_language(cycle, pull):
    cycle.set({"entries.max_per_category": 1}, output_language="zh-CN")

    await run_job(cycle.project, said(cycle, pull, "remember", "金额用 Decimal"))

    assert "移除了 `width`" in answers(pull)[0]


async def test_on_a_protected_branch_the_answer_says_what_must_be_merged(cycle, repo, pull):
    repo.protected.add("main")

    await run_job(cycle.project, said(cycle, pull, "remember", "Use Decimal for money."))

    [answer] = answers(pull)
    assert "Use Decimal for money." in linked(repo, answer)
    assert f"/pull/{pull.number + 1} is merged" in answer
