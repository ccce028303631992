"""Checks what only a real AWS account can show: its limit, the roles, the gateway and the alarms."""

import asyncio
import json

import httpx

from sakura.aws.clients import client
from sakura.setup.doctor.diagnosis import Diagnosis, counted, failed, ok, skipped, warning
from sakura.setup.stack import Stack

BESIDE_BATCHES = 6
"""Functions that may run beside one review's batches: summary, graph, two of dispatch, the webhook and the console."""
_OLDER = skipped("The stack is older than this check. Deploy it again.")


def check_concurrency(stack: Stack) -> Diagnosis:
    if "RepositoryConcurrency" not in stack.outputs:
        return _OLDER
    limit = client("lambda").get_account_settings()["AccountLimit"]["UnreservedConcurrentExecutions"]
    return judge_concurrency(limit, int(stack.outputs["RepositoryConcurrency"]))


def judge_concurrency(limit: int, per_repository: int) -> Diagnosis:
    needed = per_repository + BESIDE_BATCHES
    detail = f"The account runs {limit:,} functions at once, and one large review takes up to {needed}."
    if limit >= needed:
        return ok(f"{detail} That is room for {counted(limit // needed, 'such review')}.")
    fix = "In Service Quotas, ask for more of Lambda's Concurrent executions"
    if limit > BESIDE_BATCHES:
        fix += f", or deploy with RepositoryConcurrency={limit - BESIDE_BATCHES}"
    return warning(f"{detail} Webhooks and the console may be turned away meanwhile.", f"{fix}.")


async def tried_by_function(stack: Stack, trial: str, *, passed: str, fix: str) -> Diagnosis:
    """Have the review function run one trial of `hosts/self_test.py`, with its own role."""
    if "ReviewFunction" not in stack.outputs:
        return _OLDER
    request = {"FunctionName": stack.outputs["ReviewFunction"], "Payload": json.dumps({"self_test": [trial]})}
    answer = await asyncio.to_thread(lambda: json.load(client("lambda").invoke(**request)["Payload"]))
    if trial not in answer:
        where = f"Look in the log group {stack.outputs['LogGroup']}, and run `sam build && sam deploy` again."
        return failed(f"The review function broke, with {answer.get('errorType', 'no answer')}.", where)
    return failed(f"The review function tried: {answer[trial]}", fix) if answer[trial] else ok(passed)


async def check_roles(stack: Stack) -> Diagnosis:
    passed = "The review function starts, and may write its own records but not the settings or the audit log."
    return await tried_by_function(stack, "roles", passed=passed, fix="Deploy this version's template, unchanged.")


async def check_console(stack: Stack) -> Diagnosis:
    try:
        async with httpx.AsyncClient(timeout=30) as web:
            page, data = await asyncio.gather(web.get(stack.admin_url), web.get(f"{stack.admin_url}/api/runs"))
    except httpx.HTTPError as error:
        return failed(f"{stack.admin_url} cannot be reached: {type(error).__name__}.", "Check your connection.")
    if (page.status_code, data.status_code) != (200, 401):
        detail = (
            f"With no sign-in, the page answers {page.status_code} and its API {data.status_code}, not 200 and 401."
        )
        return failed(detail, f"Look in the log group {stack.outputs['LogGroup']}, and at the API's authorizer.")
    return ok("The page loads, and its API asks for a sign-in.")


def check_alarms(stack: Stack) -> Diagnosis:
    listed = client("sns").list_subscriptions_by_topic(TopicArn=stack.outputs["AlarmTopic"])["Subscriptions"]
    if confirmed := [each for each in listed if each["SubscriptionArn"].startswith("arn:")]:
        return ok(f"They go to {counted(len(confirmed), 'subscriber')}.")
    if listed:
        return warning("Nobody has confirmed their subscription.", "Follow the link in the email from AWS.")
    return warning("Nobody is told of an alarm.", "Run `sam deploy --parameter-overrides AlarmEmail=ADDRESS`.")


def check_executions(stack: Stack) -> Diagnosis:
    """Check how each state machine's latest execution ended, which also shows whether its role suffices."""
    latest = {}
    for name in ("PullRequestMachine", "IssueMachine", "MemoryMachine"):
        listed = client("stepfunctions").list_executions(stateMachineArn=stack.outputs[name], maxResults=20)
        if ended := [each for each in listed["executions"] if each["status"] != "RUNNING"]:
            latest[name] = max(ended, key=lambda each: each["startDate"])
    if broken := [f"{name}: {each['name']}" for name, each in latest.items() if each["status"] != "SUCCEEDED"]:
        return warning(f"The latest execution failed in {', '.join(broken)}.", "Open its run in the console.")
    return ok(f"The latest succeeded in {', '.join(latest)}.") if latest else skipped("None has ended yet.")
