import json
import subprocess

import httpx
import pytest

from tests.fakes.model import call
from tests.scenarios.repos import COMMAND, environment, sakura
from tests.scenarios.setup import click_through

pytestmark = pytest.mark.xdist_group("stack")

SECRETS = ("AppSecret", "WebhookSecret", "ModelsSecret")


@pytest.fixture(autouse=True)
def signed_in(stack, model, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AWS_ENDPOINT_URL", stack.aws_endpoint)
    monkeypatch.setenv("BROWSER", "true")  # the program, which opens nothing
    model.answers["ask"] = call("report_ready", ready=True)


@pytest.fixture
def just_deployed(stack):
    """As `sam deploy` leaves it. The other tests get back what they had."""
    secrets, table = stack.client("secretsmanager"), stack.client("dynamodb")
    row = {"TableName": stack.outputs["Table"], "Key": {"pk": {"S": "deployment"}, "sk": {"S": "settings"}}}
    settings = table.delete_item(**row, ReturnValues="ALL_OLD")["Attributes"]
    before = {name: secrets.get_secret_value(SecretId=stack.outputs[name])["SecretString"] for name in SECRETS}
    for name in SECRETS:
        secrets.put_secret_value(SecretId=stack.outputs[name], SecretString="{}")
    yield
    table.put_item(TableName=row["TableName"], Item=settings)
    for name in SECRETS:
        secrets.put_secret_value(SecretId=stack.outputs[name], SecretString=before[name])


def doctor():
    result = sakura("doctor", "--json")
    checks = {check["name"]: check for check in result.json["checks"]}
    failed = {name for name, check in checks.items() if check["status"] == "failed"}
    assert result.code == bool(failed) and result.json["scope"] == "stack"
    return checks, failed


def test_setup_takes_a_new_stack_to_its_first_review(stack, github, model, new_repo, just_deployed):
    checks, failed = doctor()
    assert failed == {"secrets"} and "sakura setup" in checks["secrets"]["fix"]

    flags = ["--org=acme", "--model=large", "--commit-mode=pull_request", "--admin=First@example.com", "--json"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    variables = environment(OPENAI_BASE_URL=model.url, OPENAI_API_KEY=model.key)
    with subprocess.Popen([*COMMAND, "setup", *flags], env=variables, text=True, **pipes) as setup:
        httpx.get(click_through(next(line for line in setup.stderr if "in your browser" in line)))
        stdout, stderr = setup.communicate()
    assert setup.returncode == 0, stderr
    result = json.loads(stdout)
    assert result["settings"] == {"model": "large", "sakura_memory.commit_mode": "pull_request"}
    assert result["install_url"].endswith("/apps/sakura-reviewer/installations/new")
    assert (result["admin_url"], github.webhook_url) == (stack.admin_url, stack.webhook_url)
    assert "first@example.com" in result["admins"]
    pool = stack.client("cognito-idp").describe_user_pool(UserPoolId=stack.outputs["UserPoolId"])["UserPool"]
    invitation = pool["AdminCreateUserConfig"]["InviteMessageTemplate"]
    assert "Sakura Reviewer" in invitation["EmailSubject"] and f'href="{stack.admin_url}"' in invitation["EmailMessage"]
    assert pool["AdminCreateUserConfig"]["AllowAdminCreateUserOnly"]
    assert pool["Policies"]["PasswordPolicy"]["MinimumLength"] == 12
    for secret in (model.key, github.webhook_secret, github.private_key.splitlines()[1]):
        assert secret not in stdout + stderr

    again = sakura("setup", *flags)
    assert again.json == result and "Keeping sakura-reviewer" in again.stderr

    pull = new_repo().open_pull({"price.py": "price = 1 / 0\n"})
    stack.until(lambda: pull.webhook.send() == 202)  # a warm function may still hold the secret that it read last
    stack.settle()
    assert len(pull.threads) == 1
    checks, failed = doctor()
    assert not failed and "keyword-only" in checks["embeddings"]["detail"]


def test_doctor_names_each_broken_link_and_checks_the_rest(stack, github, model, monkeypatch):
    sqs, queue = stack.client("sqs"), stack.outputs["EventDeadLetters"]
    sqs.send_message(QueueUrl=queue, MessageBody="{}")
    model.answers["review"] = "I would rather talk."
    github.installation("acme")
    monkeypatch.setitem(github.permissions, "checks", "read")
    try:
        checks, failed = doctor()
    finally:
        sqs.purge_queue(QueueUrl=queue)
    assert failed == {"permissions", "dead letters", "model"}
    assert all(checks[name]["fix"] for name in failed)
    assert {checks[name]["status"] for name in ("stack", "secrets", "app", "webhook", "admins")} == {"ok"}
    assert {checks[name]["status"] for name in ("roles", "tokens", "console", "concurrency")} == {"ok"}
