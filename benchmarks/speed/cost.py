"""What AWS charges for a review and for an idle month: requests counted on the local stack, at list prices."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from benchmarks.speed.changes import MEDIUM, released
from benchmarks.speed.deployed import Deployed, Invocation, deploy
from benchmarks.speed.rig import Rig, open_rig, print_table

REVIEWS = 15
"""A whole turn of the memory cycle: three consolidations and one extraction."""
SCHEDULED_IN_A_MONTH = {"Sweep": 30 * 24 * 6, "QueueTidy": 30 * 4}
STANDING = {"secrets": 3, "alarms": 7, "SQS requests": 2 * 15 * 60 * 24 * 30}
"""Lambda polls each of the two queues about 15 times a minute, even when they are empty."""
DOLLARS = {
    "Lambda GB-seconds": 0.0000166667,
    "Lambda requests": 0.20 / 1e6,
    "state transitions": 0.025 / 1000,
    "API Gateway requests": 3.50 / 1e6,
    "SQS requests": 0.40 / 1e6,
    "DynamoDB write units": 0.625 / 1e6,
    "DynamoDB read units": 0.125 / 1e6,
    "S3 writes": 0.005 / 1000,
    "S3 reads": 0.0004 / 1000,
    "S3 GB-months": 0.023,
    "Secrets Manager requests": 0.05 / 10_000,
    "secrets": 0.40,
    "alarms": 0.10,
}
"""In us-east-1, with no free tier."""
_BILLED_AS = {
    "dynamodb Get": "DynamoDB read units",
    "dynamodb Query": "DynamoDB read units",
    "dynamodb": "DynamoDB write units",
    "s3 Get": "S3 reads",
    "s3 Head": "S3 reads",
    "s3": "S3 writes",
    "secretsmanager": "Secrets Manager requests",
    "sqs": "SQS requests",
}

type Json = dict[str, Any]
type Used = Mapping[str, float]


def measure_cost() -> None:
    change = released(*MEDIUM)
    with open_rig() as rig, deploy(rig) as deployed:
        idle = _idle_month(deployed)
        first = rig.open_pull(change)
        deployed.settle()  # it starts the functions cold, and creates .sakura/
        reviews = [_used(rig, deployed, lambda: first.repo.open_pull(change.edits)) for _ in range(REVIEWS)]
        closings = [_used(rig, deployed, pull.close) for pull in list(first.repo.pulls.values())[:3]]
    columns = _mean(reviews), _mean(closings), idle

    def cell(name: str, used: Used) -> str:
        count = used.get(name, 0)
        figure = f"{count:,.0f}" if count >= 100 else f"{count:.3g}"
        return figure + (f" (${count * DOLLARS[name]:.6f})" if name in DOLLARS else "") if count else ""

    rows = [[name, *(cell(name, used) for used in columns)] for name in {**DOLLARS, **columns[0]}]
    totals = (sum(price * used.get(name, 0) for name, price in DOLLARS.items()) for used in columns)
    heading = ["", f"a review of {len(change.edits)} files, with its memory work", "closing it", "an idle month"]
    print_table("AWS, without search", heading, [*rows, ["total", *(f"${total:.4f}" for total in totals)]])


def _used(rig: Rig, deployed: Deployed, act: Callable[[], object]) -> Used:
    before = _totals(rig, deployed)
    act()
    invocations = [each for each in deployed.settle() if each.function not in SCHEDULED_IN_A_MONTH]
    return _billed(invocations) | {name: total - before[name] for name, total in _totals(rig, deployed).items()}


def _idle_month(deployed: Deployed) -> Used:
    month = defaultdict[str, float](float, STANDING)
    for function, times in SCHEDULED_IN_A_MONTH.items():
        deployed.settle()
        name = deployed.stack.function(f"{function}Function")["FunctionName"]
        deployed.stack.client("lambda").invoke(FunctionName=name)
        # Its CPU time is added for the imports, since it may well start cold each time.
        ran = next(each for each in deployed.settle() if each.function == function)
        for item, count in _billed([ran._replace(seconds=ran.seconds + ran.cpu_seconds)]).items():
            month[item] += count * times
    return month


def _billed(invocations: Iterable[Invocation]) -> dict[str, float]:
    used = defaultdict[str, float](float)
    for invocation in invocations:
        used["Lambda requests"] += 1
        used["Lambda GB-seconds"] += invocation.seconds * invocation.allowed_megabytes / 1024
        used["API Gateway requests"] += invocation.function == "Webhook"
        for request, count in invocation.requests.items():
            if item := next((item for start, item in _BILLED_AS.items() if request.startswith(start)), None):
                used[item] += count * (3 if item == "SQS requests" else 1)  # sent, received, deleted
    return used


def _totals(rig: Rig, deployed: Deployed) -> dict[str, float]:
    """What the servers have seen so far."""
    stack, requests = deployed.stack, list(rig.github.requests)
    kept = stack.client("s3").get_paginator("list_objects_v2").paginate(Bucket=stack.outputs["Bucket"])
    days = (blob["Size"] * (3 if blob["Key"].endswith(".pack") else 90) for blob in kept.search("Contents") if blob)
    writes = [each for each in requests if each.method != "GET" and b'"query":"query' not in each.body]
    return {
        "state transitions": sum(_transitions(stack, execution) for execution in stack.executions("SUCCEEDED")),
        "S3 GB-months": sum(days) / 30 / 2**30,
        "GitHub requests": len(requests),
        "of which GraphQL": sum(each.path == "/graphql" for each in requests),
        "of which writes": sum("access_tokens" not in each.path for each in writes),
        "model calls": len(rig.model.calls),
        "model input tokens": sum(asked.tokens for asked in rig.model.calls),
    }


def _transitions(stack: Any, execution: Json) -> int:
    """From the definition, since the emulator keeps no history of what happens in a branch. Start and end count too."""
    machines = stack.client("stepfunctions")
    definition = machines.describe_state_machine(stateMachineArn=execution["stateMachineArn"])["definition"]
    output = machines.describe_execution(executionArn=execution["executionArn"])["output"]
    return 2 + _states_passed(json.loads(definition), json.loads(output).get("plan", {}))


def _states_passed(machine: Json, plan: Json) -> int:
    """When nothing fails or waits."""
    passed, name = 0, machine["StartAt"]
    while name:
        state = machine["States"][name]
        mapped = [state["ItemProcessor"]] * len(plan["batches"]) if state["Type"] == "Map" else []
        passed += 1 + sum(_states_passed(branch, plan) for branch in state.get("Branches", mapped))
        taken = (
            rule["Next"] for rule in state.get("Choices", ()) if plan.get(rule["Variable"].removeprefix("$.plan."))
        )
        name = next(taken, state.get("Default") or state.get("Next"))
    return passed


def _mean(samples: Sequence[Used]) -> Used:
    return {name: fmean(used.get(name, 0) for used in samples) for used in samples for name in used}
