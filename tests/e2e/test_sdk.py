"""The Python client, as scripts use it."""

import subprocess
import sys

import pytest

from sakura import AsyncSakuraClient, SakuraClient
from tests.fakes.model import FakeModel, call
from tests.scenarios.repos import Repo, environment


@pytest.fixture
def model(monkeypatch):
    answers = {"ask": "By date.", "review": call("submit_review", summary="Fine.", findings=[])}
    with FakeModel(lambda asked: answers[asked.task]) as model:
        for name, value in environment(model).items():
            monkeypatch.setenv(name, value)
        yield model


async def test_the_documented_example_runs(tmp_path, monkeypatch, model):
    repo = Repo.create(tmp_path, {"app.py": "a = 1\n", ".sakura/SAKURA.md": "A shop."})
    repo.write({"app.py": "a = 2\n"})
    monkeypatch.chdir(tmp_path)

    async with AsyncSakuraClient(workdir=".") as client:
        await client.add_memory(
            "conventions",
            "Lines are 100 wide.",
            confidence=0.9,
            tags=["style"],
            source_task_id=None,
            source_task_title=None,
        )
        memory = await client.get_memory()
        answer = await client.run("How do we name migrations?")
        result = await client.review(base="main")
        await client.clear_memory()
        cleared = await client.get_memory()

    [entry] = memory["conventions"]
    assert (entry["content"], entry["confidence"], entry["tags"]) == ("Lines are 100 wide.", 0.9, ["style"])
    assert entry["id"]
    assert entry["created_at"]
    assert (answer.output, answer.usage.model_calls, result.status) == ("By date.", 1, "complete")
    assert [asked.task for asked in model.calls] == ["ask", "review"]
    assert all("Lines are 100 wide." in asked.prompt and "A shop." in asked.prompt for asked in model.calls)
    assert cleared == {"conventions": [], "patterns": [], "issues": [], "decisions": []}
    assert repo.read(".sakura/SAKURA.md") == "A shop."


def test_each_folder_has_its_own_memory_and_needs_no_git(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "b").mkdir()

    with SakuraClient(tmp_path / "a") as client:
        added = client.add_memory("issues", "The cache is slow.", source_task_id=7, source_task_title="Profile")
        [entry] = client.get_memory()["issues"]
        assert (entry["source_task_id"], entry["source_task_title"]) == (7, "Profile")
        assert SakuraClient(tmp_path / "b").get_memory()["issues"] == []
        assert client.forget_memory(added["id"])["content"] == "The cache is slow."


async def test_the_plain_client_works_inside_a_running_event_loop(tmp_path):
    client = SakuraClient(tmp_path)

    client.add_memory("patterns", "Retry with backoff.")

    assert client.clear_memory() == 1


def test_sixty_adds_to_one_category_leave_the_newest_fifty(tmp_path):
    client = SakuraClient(tmp_path)

    added = [client.add_memory("conventions", f"Rule {number}.") for number in range(60)]

    assert [entry["content"] for entry in client.get_memory()["conventions"]] == [f"Rule {n}." for n in range(10, 60)]
    assert added[-1]["evicted"]["content"] == "Rule 9."


@pytest.mark.parametrize(
    ("wrong", "allowed"),
    [
        ({"category": "style"}, "conventions, patterns, issues, decisions"),
        ({"confidence": 1.5}, "from 0 to 1"),
        ({"confidence": float("nan")}, "from 0 to 1"),
        ({"content": " "}, "needs some text"),
        ({"content": "half \udcff"}, "content"),
        ({"tgas": ["a"]}, "tgas"),
    ],
)
def test_a_wrong_argument_raises_value_error_naming_what_is_allowed(tmp_path, wrong, allowed):
    with pytest.raises(ValueError, match=allowed):
        SakuraClient(tmp_path).add_memory(**{"category": "issues", "content": "A fact."} | wrong)
    assert list(tmp_path.iterdir()) == []


def test_using_memory_loads_no_aws_or_model_sdk(tmp_path):
    script = (
        "import sys, sakura; sakura.SakuraClient().add_memory('issues', 'A fact.');"
        "print(*{'boto3', 'botocore', 'openai', 'opensearchpy', 'aws_lambda_powertools', 'mcp'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == ""
