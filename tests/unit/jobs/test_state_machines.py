"""Rules that every state machine keeps, which a validator knows nothing of."""

import json

import pytest

from infra.state_machines import definitions
from sakura.jobs.flow import steps_in
from sakura.jobs.table import JOBS
from tests.scenarios.stack import ROOT

FILES = sorted((ROOT / "infra/state-machines").glob("*.asl.json"))


@pytest.fixture(params=FILES, ids=lambda file: file.name)
def machine(request):
    return json.loads(request.param.read_text())


def all_states(machine):
    found = dict(machine["States"])
    for state in machine["States"].values():
        for inner in state.get("Branches") or filter(None, [state.get("ItemProcessor")]):
            found |= all_states(inner)
    return found


def test_every_task_is_retried_alike_and_runs_again_after_the_wait_that_it_asks_for(machine):
    states = all_states(machine)
    for name, task in states.items():
        if task["Type"] == "Task":
            assert task["Retry"] == states["Conclude"]["Retry"]
            waiting = states[task["Next"]]["Choices"][0]
            assert waiting["Variable"] == "$.wait"
            assert states[waiting["Next"]] == {"Type": "Wait", "SecondsPath": "$.wait", "Next": name}


def test_every_path_and_every_failure_leads_to_conclude(machine):
    for name, state in machine["States"].items():
        if name.startswith("Conclude"):
            continue
        exits = [state, *state.get("Choices", ())]
        assert not {"Finished", "Failed"} & {way.get("Next", way.get("Default")) for way in exits}
        assert "End" not in state
        if state["Type"] in ("Task", "Parallel", "Map"):
            assert state["Catch"] == [{"ErrorEquals": ["States.ALL"], "ResultPath": "$.error", "Next": "Conclude"}]


def test_the_committed_machines_are_those_that_the_table_of_jobs_gives():
    assert dict(definitions()) == {file: file.read_text() for file in FILES}, "run infra/state_machines.py"


@pytest.mark.parametrize("kind", JOBS)
def test_each_step_of_a_job_has_a_function_of_its_own(kind):
    names = [step.name for step in steps_in(JOBS[kind].flow)]
    assert len(set(names)) == len(names)
    assert all(f'step_handler("{name}")' in (ROOT / "functions" / name / "app.py").read_text() for name in names)
