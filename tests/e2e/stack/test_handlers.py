"""Each function with its sample event, under AWS's own runtime emulator and with the local stack's variables file."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.fakes.lambda_runtime import invoke
from tests.scenarios.stack import ROOT

pytestmark = pytest.mark.xdist_group("stack")

NO_FAILURES = {"batchItemFailures": []}


class Functions:
    def __init__(self, stack):
        self.stack, self.invoked = stack, set()

    def invoke(self, name, sample, **job):
        """`job` holds what only the fake GitHub can know, such as the id of a comment."""
        event = json.loads((ROOT / "events" / f"{sample}.json").read_text())
        if job:
            event["job"] |= job
        variables = json.loads(Path(self.stack.env_vars).read_text())[f"{name.title().replace('_', '')}Function"]
        self.invoked.add(name)
        environment = os.environ | variables | {"AWS_ENDPOINT_URL": self.stack.aws_endpoint}
        return invoke(ROOT / "functions" / name, event, environment)

    def run(self, names, sample, **job):
        """In turn, but `a+b` side by side: each is a new process, and most of its time goes to starting."""
        for group in names.split():
            with ThreadPoolExecutor() as pool:
                answers = list(pool.map(lambda name: self.invoke(name, sample, **job), group.split("+")))
            assert {kind for kind, _ in answers} == {"response"}, (group, answers)
        return answers[-1][1]


def test_every_function_does_its_part_with_its_sample_event(stack, github):
    config = "{enable_pr_summary: true, enable_pr_dependency_graph: true}"
    repo = github.repo("acme/shop", {".sakura/config.yml": config})
    pull, issue = repo.open_pull({"price.py": "price = 1 / 0\n"}), repo.open_issue("The total is wrong")
    merge_group = pull.enqueue().payload["merge_group"]["head_sha"]
    for webhook in repo.webhooks:
        webhook.attempted = True
    github.installation_webhook("added")
    stack.settle()
    functions = Functions(stack)

    assert functions.run("prepare", "pull-request")["plan"]["batches"] == [0]
    functions.run("review+summary+graph triage describe+publish conclude", "pull-request")
    assert len(pull.threads) == 1 and "Sets the first price." in pull.body

    question = pull.threads[0].reply("Why?")
    pull.webhook.attempted = True
    functions.run("reply", "reply", comment=question.id)
    assert pull.threads[0].comments[-1].author == github.bot

    functions.run("merge_group", "merge-group", head=merge_group)
    assert repo.check_runs[-1].head == merge_group

    functions.run("analyse publish_analysis", "issue")
    assert len(issue.comments) == 1

    stack.settle()  # by now the stack has run the same memory job, so each step must find nothing left to do
    commits = repo.log()
    assert functions.run("lock_memory+reflect+consolidate extract+index+unlock_memory", "memory")["wait"] == 0
    assert functions.run("start_memory", "memory-queue") == NO_FAILURES
    assert len(repo.files(under=".sakura/memory/")) == 2 and repo.log() == commits

    assert functions.run("webhook", "webhook")["statusCode"] == 202
    assert functions.run("dispatch", "event-queue") == NO_FAILURES
    functions.run("sweep+queue_tidy", "schedule")
    stack.settle()
    assert any(execution["name"].startswith("tidy-") for execution in stack.executions("SUCCEEDED"))
    assert len(pull.reviews) == 1

    assert functions.invoked >= {folder.name for folder in (ROOT / "functions").iterdir()} - {"admin"}


def test_an_error_that_no_retry_would_mend_reaches_step_functions_under_the_name_that_it_knows(stack):
    kind, error = Functions(stack).invoke("prepare", "pull-request", repository="acme/unknown")
    assert (kind, error["errorType"]) == ("error", "Hopeless")
    assert error["errorMessage"] == "the App is not installed on acme/unknown"
