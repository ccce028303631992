import os

import pytest

from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel, call
from tests.fakes.server import FakeServer, Response
from tests.scenarios.repos import Repo, sakura

NO_STACK = b"""<ErrorResponse><Error><Code>ValidationError</Code>
<Message>Stack with id sakura does not exist</Message></Error></ErrorResponse>"""


@pytest.fixture(autouse=True)
def aws(monkeypatch):
    """An account in which nothing is deployed."""
    with FakeServer() as server:
        server.answer = lambda _: Response(400, NO_STACK)
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.root)
        monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        monkeypatch.delenv("GH_TOKEN", raising=False)
        yield server


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "shop", {"cart.py": "total = 0\n"})


def by_name(result):
    return {check["name"]: check for check in result.json["checks"]}


def having(status, result):
    return {name for name, check in by_name(result).items() if check["status"] == status}


def test_with_no_stack_a_sound_machine_passes(repo):
    with FakeModel(lambda _: call("submit_review", findings=[])) as model, FakeGitHub() as github:
        github.when("GET /rate_limit", Response(200, {}))
        result = repo.sakura("doctor", "--json", model=model, SAKURA_EMBEDDING_MODEL="vectors", **github.env)
    assert (result.code, result.json["ok"], result.json["scope"]) == (0, True, "local")
    assert having("ok", result) == {"git", "repository", "state", "settings", "model", "embeddings", "token"}


@pytest.mark.parametrize(
    ("unset", "words"), [("AWS_DEFAULT_REGION", "no AWS region"), ("AWS_ACCESS_KEY_ID", "no AWS c")]
)
def test_with_no_region_or_no_credentials_aws_is_not_asked(repo, aws, monkeypatch, unset, words):
    monkeypatch.delenv(unset)
    result = repo.sakura("doctor")
    assert result.code == 0 and words in result.stdout and "keyword-only" in result.stdout
    assert not aws.requests


def test_every_fault_is_reported_at_once_with_its_remedy(repo):
    repo.write(
        {
            ".sakura/config.yml": "min_severty: major\n",
            ".sakura/entries/sure.md": "---\nconfidence: very\n---\nA fact.\n",
            ".sakura/entries/cobol.md": "---\ncheck: {language: cobol, pattern: x}\n---\nAnother.\n",
        }
    )
    with FakeModel(lambda _: "I would rather talk.") as model, FakeGitHub() as github:
        github.fail(401)
        result = repo.sakura("doctor", "--json", model=model, **github.env)
    checks = by_name(result)
    assert result.code == 1 and having("failed", result) == {"memory", "model", "token"}
    assert all(check["fix"] for check in checks.values() if check["status"] in ("failed", "warning"))
    assert "sure.md" in checks["memory"]["detail"] and "cobol.md" in checks["memory"]["detail"]
    assert "min_severity" in checks["settings"]["detail"] and "did not call submit_review" in checks["model"]["detail"]


def test_a_stack_that_was_asked_for_by_name_must_be_there(repo):
    result = repo.sakura("doctor", "--json", "--stack", "sakura")
    assert result.code == 1 and having("failed", result) == {"stack"} and "git" in having("ok", result)


def test_without_git_the_rest_is_still_checked(tmp_path):
    result = sakura("doctor", "--local", "--json", cwd=tmp_path, PATH=str(tmp_path))
    assert having("failed", result) == {"git"} and "settings" in having("ok", result)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "sam build && sam deploy"),
        (("--admin", "nobody"), "not an email address"),
        (("--set", "min_severty=major"), "the nearest is min_severity"),
        (("--base-url", "https://me:hunter2@models.invalid"), "may hold no key"),
    ],
)
def test_setup_says_what_is_wrong_before_it_does_anything(repo, arguments, words):
    result = repo.sakura("setup", *arguments)
    assert result.code == 2 and words in result.stderr and "hunter2" not in result.stderr
