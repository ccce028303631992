#!/usr/bin/env python
"""Writes the state machines in infra/state-machines/ from the table of jobs. A test checks that they are current."""

import json
from collections.abc import Iterator
from pathlib import Path

from sakura.jobs.flow import Flow, ForEachBatch, If, InOrder, SideBySide, Step
from sakura.jobs.table import JOBS, Machine
from sakura.ports import Json

FOLDER = Path(__file__).with_name("state-machines")
HOURS: dict[Machine, int] = {"pull_request": 6, "issue": 6, "memory": 24}
BATCHES_AT_ONCE = 16
RETRY = [
    {"ErrorEquals": ["Hopeless"], "MaxAttempts": 0},
    {
        "ErrorEquals": ["Lambda.TooManyRequestsException"],
        "MaxAttempts": 20,
        "MaxDelaySeconds": 120,
        "JitterStrategy": "FULL",
    },
    {"ErrorEquals": ["States.ALL"], "MaxAttempts": 6, "JitterStrategy": "FULL"},
]


def definitions() -> Iterator[tuple[Path, str]]:
    for machine, hours in HOURS.items():
        definition = {
            "Comment": "Written by infra/state_machines.py from sakura/jobs/table.py.",
            "TimeoutSeconds": hours * 3600,
            **_machine({kind: row.flow for kind, row in JOBS.items() if row.machine == machine}),
        }
        yield FOLDER / f"{machine.replace('_', '-')}.asl.json", _formatted(definition) + "\n"


def _machine(flows: dict[str, Flow]) -> Json:
    """Kinds of job that call the same functions in the same way share their states."""
    states: Json = {}
    starts: dict[str, str] = {}
    choices = []
    for kind, flow in flows.items():
        shape = json.dumps(_branch(flow, ""))
        if shape not in starts:
            starts[shape] = _add(states, flow, f" ({kind})" if starts else "", "Conclude", "Conclude")
        choices.append({"Variable": "$.job.kind", "StringEquals": kind, "Next": starts[shape]})
    start = next(iter(starts.values()))
    if others := [choice for choice in choices if choice["Next"] != start]:
        states["Which job?"], start = {"Type": "Choice", "Choices": others, "Default": start}, "Which job?"
    states = dict(reversed(states.items())) | dict(reversed(_task("conclude", "Conclude", "Finished", None).items()))
    states["Conclude: done?"]["Choices"].append({"Variable": "$.error", "IsPresent": True, "Next": "Failed"})
    states["Finished"] = {"Type": "Succeed"}
    states["Failed"] = {"Type": "Fail", "Error": "RunFailed", "Cause": "The input of Conclude holds the error."}
    return {"StartAt": start, "States": states}


def _add(states: Json, flow: Flow, suffix: str, then: str, on_failure: str | None) -> str:
    """Add the flow's states, the last one first, and return the name of the one that it starts at."""
    name = _name(flow) + suffix
    ending = {"ResultPath": None, **_catch(on_failure), "Next": then}
    match flow:
        case ForEachBatch():
            states[name] = {
                "Type": "Map",
                "ItemsPath": "$.plan.batches",
                "ItemSelector": {"job.$": "$.job", "batch.$": "$$.Map.Item.Value"},
                "MaxConcurrency": BATCHES_AT_ONCE,
                "ItemProcessor": _branch(Step(flow.name, flow.run, flow.optional), suffix),
                **ending,
            }
        case Step():
            states |= _task(flow.name, name, then, then if flow.optional else on_failure)
        case InOrder():
            for part in reversed(flow):
                then = _add(states, part, suffix, then, on_failure)
            return then
        case SideBySide():
            states[name] = {"Type": "Parallel", "Branches": [_branch(part, suffix) for part in flow], **ending}
        case If():
            wanted = {"Variable": f"$.plan.{flow.wanted}", "BooleanEquals": True}
            choice = wanted | {"Next": _add(states, flow.flow, suffix, then, on_failure)}
            states[name] = {"Type": "Choice", "Choices": [choice], "Default": then}
    return name


def _branch(flow: Flow, suffix: str) -> Json:
    """A branch passes nothing on, so that the outputs of many batches cannot exceed a state's size."""
    last = f"{_name(flow)}{suffix}: over"
    states: Json = {last: {"Type": "Pass", "Result": {}, "End": True}}
    return {"StartAt": _add(states, flow, suffix, last, None), "States": dict(reversed(states.items()))}


def _task(function: str, name: str, then: str, on_failure: str | None) -> Json:
    """A step that has to wait returns the seconds, and is called again after them."""
    done, wait, resource = f"{name}: done?", f"{name}: wait", function.title().replace("_", "")
    waiting = {"Variable": "$.wait", "NumericGreaterThan": 0, "Next": wait}
    return {
        wait: {"Type": "Wait", "SecondsPath": "$.wait", "Next": name},
        done: {"Type": "Choice", "Choices": [waiting], "Default": then},
        name: {"Type": "Task", "Resource": f"${{{resource}}}", "Retry": RETRY, **_catch(on_failure), "Next": done},
    }


def _catch(then: str | None) -> Json:
    """Only Conclude is told of the error. After an optional step it would fail a job that went well."""
    kept = "$.error" if then == "Conclude" else None
    return {"Catch": [{"ErrorEquals": ["States.ALL"], "ResultPath": kept, "Next": then}]} if then else {}


def _name(flow: Flow) -> str:
    match flow:
        case ForEachBatch():
            return f"Each batch: {flow.name}"
        case Step():
            return flow.name.replace("_", " ").capitalize()
        case InOrder():
            return f"Up to {_name(flow[-1]).lower()}"
        case SideBySide():
            return " | ".join(map(_name, flow))
        case If():
            return f"{flow.wanted.capitalize()}?"


def _formatted(value: object, indent: str = "") -> str:
    """JSON in which whatever is short stands on one line."""
    flat, inner = json.dumps(value), indent + "  "
    if len(flat) <= 130 or not isinstance(value, dict | list):
        return flat
    if isinstance(value, dict):
        rows = [f"{inner}{json.dumps(key)}: {_formatted(item, inner)}" for key, item in value.items()]
    else:
        rows = [inner + _formatted(item, inner) for item in value]
    return f"{flat[0]}\n" + ",\n".join(rows) + f"\n{indent}{flat[-1]}"


if __name__ == "__main__":
    for path, text in definitions():
        path.write_text(text)
