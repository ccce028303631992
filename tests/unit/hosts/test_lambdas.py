import json
import subprocess
import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sakura.errors import Denied, Later, Unavailable
from sakura.hosts import lambdas
from sakura.hosts.lambdas import MAX_WAITS, Hopeless, StepInput, consumer, task, wait_seconds
from tests.fakes.storage import held_store
from tests.scenarios.stack import ROOT

STATE = {"job": {"id": "guid", "kind": "review", "repository": "acme/shop"}}
CONTEXT = SimpleNamespace(get_remaining_time_in_millis=lambda: 900_000)


@pytest.fixture(autouse=True)
def cloud(monkeypatch):
    @asynccontextmanager
    async def open_project(name, permissions, pause_at):
        yield SimpleNamespace(store=held_store(name))

    monkeypatch.setattr(lambdas, "cloud", SimpleNamespace(open_project=open_project))
    monkeypatch.setenv("REPOSITORY_CONCURRENCY", "2")
    monkeypatch.setenv("POWERTOOLS_METRICS_NAMESPACE", "sakura")


def raising(*errors):
    """A handler whose step raises each of these in turn, and then succeeds."""
    coming = list(errors)

    @task("review")
    async def handler(project, state):
        if coming:
            raise coming.pop(0)
        return {"result": 1}

    return handler


def test_a_step_that_must_wait_asks_the_state_machine_to_and_leaves_no_wait_to_the_next_step():
    handler = raising(Later("rate limit", seconds=600.2))
    waiting = handler(STATE, CONTEXT)
    assert waiting == STATE | {"wait": 601, "waits": 1}
    assert handler(waiting, CONTEXT) == STATE | {"result": 1, "wait": 0, "waits": 0}


def test_waiting_ends_before_the_history_of_an_execution_is_full():
    with pytest.raises(Hopeless, match="gave up waiting: locked"):
        raising(Later("locked", seconds=2))(STATE | {"waits": MAX_WAITS}, CONTEXT)


@given(st.floats(0, 4000), st.integers(0, MAX_WAITS))
def test_a_wait_is_whole_seconds_and_never_less_than_was_asked(asked, waits):
    seconds = wait_seconds(asked, waits)
    assert isinstance(seconds, int) and max(asked, 1) <= seconds <= max(asked + 1, 450)


def test_a_step_that_ran_out_of_time_goes_on_at_once():
    assert wait_seconds(0, waits=50) == 1


@pytest.mark.parametrize(
    ("error", "raised"), [(Denied("no"), Hopeless), (Unavailable("502"), Unavailable), (KeyError("bug"), KeyError)]
)
def test_only_errors_that_may_pass_are_left_for_a_retry(error, raised):
    with pytest.raises(raised):
        raising(error)(STATE, CONTEXT)


def test_a_check_run_is_told_our_own_messages_and_no_others():
    def failure(name):
        return StepInput(**STATE, error={"Error": name, "Cause": json.dumps({"errorMessage": "the message"})}).failure

    assert failure("Hopeless") == failure("Unavailable") == "the message"
    assert "the message" not in failure("ClientError") and "guid" in failure("ClientError")


def test_only_the_message_that_failed_is_delivered_again():
    @consumer("step")
    async def handler(message):
        if "bad" in message:
            raise Unavailable("502")

    records = [{"messageId": name, "body": json.dumps({"id": name})} for name in ("first", "bad", "last")]
    assert handler({"Records": records}, CONTEXT) == {"batchItemFailures": [{"itemIdentifier": "bad"}]}


def test_the_webhook_function_loads_no_heavy_library():
    script = "import sys, functions.webhook.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True)
    assert not {"pydantic", "httpx", "openai", "opensearchpy", "ast_grep_py"} & set(loaded.stdout.split())
