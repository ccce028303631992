import json
import os
import signal
import subprocess
import sys

import httpx
import pytest

from tests.fakes.model import error
from tests.scenarios.stack import ROOT, started

pytestmark = pytest.mark.xdist_group("stack")


def test_a_function_is_denied_what_its_role_does_not_grant(stack):
    function = stack.function("MergeGroupFunction")
    variables = function["Environment"]["Variables"] | {"MODELS_SECRET": stack.outputs["ModelsSecret"]}
    with stack.reconfigured("MergeGroupFunction", Environment={"Variables": variables}):
        event = (ROOT / "events/merge-group.json").read_bytes()
        answer = stack.client("lambda").invoke(FunctionName=function["FunctionName"], Payload=event)
    assert "not authorized to perform: secretsmanager:GetSecretValue" in json.load(answer["Payload"])["errorMessage"]


def test_the_review_function_can_write_neither_a_setting_nor_an_audit_record(stack):
    def trial():
        request = {"FunctionName": stack.outputs["ReviewFunction"], "Payload": '{"self_test": ["roles"]}'}
        return json.load(stack.client("lambda").invoke(**request)["Payload"])["roles"]

    assert trial() == ""
    role = {"RoleName": stack.function("ReviewFunction")["Role"].rpartition("/")[2], "PolicyName": "too-wide"}
    wide = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "dynamodb:PutItem", "Resource": "*"}]}
    stack.client("iam").put_role_policy(**role, PolicyDocument=json.dumps(wide))
    try:
        assert trial() == "it can write to the table under deployment"
    finally:
        stack.client("iam").delete_role_policy(**role)
    assert "doctor" not in stack.rows("deployment")


def test_a_review_that_the_model_fails_is_counted_for_the_alarm(stack, model, new_repo):
    model.fail(error(401, "Incorrect API key"), times=100)
    before, pull = len(stack.log.read_text()), new_repo().open_pull({"price.py": "price = 1 / 0\n"})
    stack.settle()
    [line] = [json.loads(line) for line in stack.log.read_text()[before:].splitlines() if '"Failed":[' in line]
    [alarm] = stack.client("cloudwatch").describe_alarms_for_metric(
        Namespace=line["_aws"]["CloudWatchMetrics"][0]["Namespace"],
        MetricName="Failed",
        Dimensions=[
            {"Name": name, "Value": line[name]} for name in line["_aws"]["CloudWatchMetrics"][0]["Dimensions"][0]
        ],
    )["MetricAlarms"]
    assert line["Failed"][0] > alarm["Threshold"] and pull.check_runs[-1].conclusion == "failure"


def test_a_second_stack_starts_with_no_app_keeps_its_own_settings_and_leaves_nothing_behind(stack):
    with started("--set=review_drafts=true", SAKURA_MODEL="large") as second:
        assert "no webhook can be served" in second.told.read_text()
        assert second.aws_endpoint != stack.aws_endpoint
        settings = second.rows("deployment")["settings"]
        assert json.loads(settings)["values"] == {"model": "large", "review_drafts": True}
        assert httpx.post(second.webhook_url, timeout=60).status_code == 401
        assert str(second.log.parent) in processes()

        second.process.send_signal(signal.SIGTERM)
        assert (second.process.wait(), second.process.stdout.read()) == (0, "")
    assert not second.log.parent.exists()
    stack.until(lambda: str(second.log.parent) not in processes())


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        (["--set", "review_drafts=perhaps"], {}, "review_drafts"),
        ([], {"SAKURA_GITHUB_PRIVATE_KEY_FILE": "the key itself"}, "SAKURA_GITHUB_PRIVATE_KEY_FILE"),
    ],
)
def test_wrong_input_is_refused_before_anything_starts(arguments, environment, cause):
    command = [sys.executable, ROOT / "infra/local-stack", *arguments]
    refused = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert cause in refused.stderr and "Deploying" not in refused.stderr and "the key itself" not in refused.stderr


def processes():
    return subprocess.run(["ps", "-Awwo", "args"], capture_output=True, text=True, check=True).stdout
