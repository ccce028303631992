"""The local stack, run by its own command against a fake GitHub and a fake model."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache, cached_property, partial
from pathlib import Path

import boto3

from sakura.records.runs import Run
from tests.conftest import need

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = 900
MACHINES = ("PullRequestMachine", "IssueMachine", "MemoryMachine")


class Stack:
    """Has the fields of the command's line of JSON: `webhook_url`, `admin_url`, `admin_token` and the rest.

    `told` is the file with its standard error, and `log` the one with the functions' output.
    """

    def __init__(self, process, told, said):
        self.process, self.told, self.github = process, told, None
        self.log = Path(re.search("The log is (.+)", told.read_text())[1])
        vars(self).update(said)
        self.client = cache(partial(boto3.Session().client, endpoint_url=self.aws_endpoint))

    @cached_property
    def outputs(self):
        [stack] = self.client("cloudformation").describe_stacks(StackName="sakura")["Stacks"]
        return {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}

    def function(self, logical_id):
        """A function's configuration."""
        resource = self.client("cloudformation").describe_stack_resource(
            StackName="sakura", LogicalResourceId=logical_id
        )
        name = resource["StackResourceDetail"]["PhysicalResourceId"]
        return self.client("lambda").get_function_configuration(FunctionName=name)

    @contextmanager
    def reconfigured(self, logical_id, **changes):
        deployed, update = self.function(logical_id), self.client("lambda").update_function_configuration
        update(FunctionName=deployed["FunctionName"], **changes)
        try:
            yield
        finally:
            update(**{name: deployed[name] for name in ("FunctionName", *changes)})

    def executions(self, status):
        listing = self.client("stepfunctions").get_paginator("list_executions")
        return [
            execution
            for machine in MACHINES
            for page in listing.paginate(stateMachineArn=self.outputs[machine], statusFilter=status)
            for execution in page["executions"]
        ]

    def rows(self, scope):
        """What DynamoDB holds for a repository's name, or for `deployment`, by key."""
        query = {"KeyConditionExpression": "pk = :scope", "ExpressionAttributeValues": {":scope": {"S": scope}}}
        pages = self.client("dynamodb").get_paginator("query").paginate(TableName=self.outputs["Table"], **query)
        return {row["sk"]["S"]: row["value"]["S"] for page in pages for row in page["Items"]}

    def runs(self, repo, kind=None):
        runs = [Run.model_validate_json(value) for key, value in self.rows(repo.name).items() if key.startswith("run/")]
        return sorted((run for run in runs if kind in (None, run.job.kind)), key=lambda run: run.started_at)

    def logged(self, delivery):
        """The functions' log lines under one id."""
        lines = self.log.read_text().splitlines(keepends=True)
        return [json.loads(line) for line in lines if f'"id":"{delivery}"' in line and line.endswith("}\n")]

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (met := condition()):
            assert time.monotonic() < deadline, f"waited in vain. The log ends:\n{self.log.read_text()[-5000:]}"
            time.sleep(0.2)
        return met

    def settle(self):
        """Deliver GitHub's webhooks, and those that the work gives rise to, until nothing is left to do."""
        # Work moves from queue to execution and back while we look, so one quiet look proves nothing.
        self.until(lambda: all(self._quiet() for _ in range(3)))

    def _quiet(self):
        self.github.settle()
        if self.github.deliver():
            return False
        sqs, counts = self.client("sqs"), ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
        for queue in sqs.list_queues()["QueueUrls"]:
            held = sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=counts)["Attributes"]
            if any(int(held[count]) for count in counts):
                assert "DeadLetters" not in queue, f"{queue} holds a message"
                return False
        return not self.executions("RUNNING")


@contextmanager
def running_stack(github, model, *sets):
    """`sets` are the `--set` values. GitHub's webhooks go to the stack, at `settle()` or when they are sent."""
    with tempfile.TemporaryDirectory() as folder:
        models = {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": model.key or "", "SAKURA_MODEL": "large"}
        with started(*(f"--set={setting}" for setting in sets), **github.app_env(folder), **models) as stack:
            stack.github, github.webhook_url = github, stack.webhook_url
            yield stack


@contextmanager
def started(*arguments, **variables):
    """The command, from its line of JSON until it is interrupted."""
    need(shutil.which("uv"), "uv")
    command, environment = [sys.executable, ROOT / "infra/local-stack", *arguments], os.environ | variables
    with (
        tempfile.NamedTemporaryFile() as errors,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            line, told = process.stdout.readline(), Path(errors.name)
            assert line, told.read_text()
            yield Stack(process, told, json.loads(line))
        finally:
            process.send_signal(signal.SIGINT)
