"""One local stack for all of these tests. Each works in repositories of its own."""

import itertools
import re

import pytest

from tests.fakes.github import FakeGitHub
from tests.fakes.model import call
from tests.scenarios.cycle import Learner
from tests.scenarios.stack import running_stack

_numbers = itertools.count(1)


def review(asked):
    """Finds the bug wherever a change divides by zero."""
    files = sorted(set(re.findall(r"\b(price\d*)\.py", asked.messages[1]["content"])))
    bug = {"line": 1, "severity": "major", "title": "Division by zero", "body": "This always raises."}
    findings = [bug | {"path": f"{name}.py", "quote": f"{name} = 1 / 0"} for name in files]
    return call("submit_review", summary="Sets a price.", findings=findings)


@pytest.fixture(scope="session")
def shared_github():
    with FakeGitHub() as github:
        yield github


@pytest.fixture(scope="session")
def shared_model():
    with Learner() as model:
        model.key = "sk-for-the-fake-model"
        model.answers |= {
            "review": review,
            "verify": call("submit_verdicts", verdicts=[{"finding": 1, "keep": True, "reason": "It does."}]),
            "summary": "Sets the first price.",
            "judge": call("judge_replies", rejects=False),
            "reply": "Because nothing can be divided by zero.",
            "issue": call("submit_analysis", category="bug", priority="high", summary="The total is wrong."),
            "learn": "Nothing lasting.",
        }
        yield model


@pytest.fixture(scope="session")
def shared_stack(shared_github, shared_model):
    with running_stack(shared_github, shared_model) as stack:
        yield stack


@pytest.fixture
def stack(shared_stack, shared_github, shared_model):
    """A test starts with no recorded call, and leaves no work, fault or scripted answer to the next."""
    answers = dict(shared_model.answers)
    shared_model.calls.clear()
    shared_github.requests.clear()
    yield shared_stack
    shared_model.answers = answers
    shared_model.faults.clear()
    shared_github.faults.clear()
    shared_stack.settle()


@pytest.fixture
def github(stack, shared_github):
    return shared_github


@pytest.fixture
def model(stack, shared_model):
    return shared_model


@pytest.fixture
def new_repo(github):
    """Memory is off unless `config` says otherwise, since most tests would only wait for it."""

    def make(config="sakura_memory: {enabled: false}", owner="acme"):
        files = {"README.md": "# Shop\n"} | ({".sakura/config.yml": config} if config else {})
        repo = github.repo(f"{owner}/shop-{next(_numbers)}", files)
        repo.webhook.attempted = True  # it was made before the App came
        return repo

    return make
