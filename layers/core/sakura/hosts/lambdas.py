"""How Lambda calls a step: as a task of a state machine, or for each message of a queue."""

import asyncio
import json
import math
import os
import random
import time
from collections.abc import Callable, Coroutine
from functools import partial

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from sakura.aws.telemetry import about, logger, measure
from sakura.errors import Conflict, Later, SakuraError, SearchDown, Unavailable
from sakura.hosts.cloud import Cloud
from sakura.hosts.tokens import permissions_for
from sakura.hosts.turns import turn
from sakura.jobs.flow import ForEachBatch
from sakura.jobs.table import steps_of
from sakura.ports import Json
from sakura.project import Project
from sakura.records import Record
from sakura.records.runs import Job

type Handler = Callable[[Json, LambdaContext], Json]
type TaskStep = Callable[[Project, StepInput], Coroutine[None, None, Json | None]]
type Receive = Callable[[str], Coroutine[None, None, None]]

PAUSE_MARGIN_SECONDS = 30
"""Left of an invocation, when a step must have stored its work and returned."""
MAX_WAITS = 80
"""About five hours. A wait takes 9 of an execution's 25,000 history events, and 16 batches may wait at once."""
MAX_BACKOFF_SECONDS = 300
PASSING = (Unavailable, Conflict, SearchDown)

cloud = Cloud()


class Hopeless(SakuraError):
    """Running the step again would not help. The state machines know this name, and do not retry."""


class StepInput(Record):
    """What passes from state to state. Everything larger is in the store, under the job's id."""

    job: Job
    batch: int = 0
    waits: int = 0
    error: dict[str, str | None] | None = None
    """What a Catch caught."""

    @property
    def failure(self) -> str | None:
        """The error in words fit for a check run, which anyone may be able to read."""
        if self.error is None:
            return None
        name = self.error.get("Error")
        if name in [kind.__name__ for kind in (Hopeless, *PASSING)]:
            return str(json.loads(self.error["Cause"] or "")["errorMessage"])
        return f"a step kept failing ({name}); Sakura's log has more under the id {self.job.id}"


def task(name: str) -> Callable[[TaskStep], Handler]:
    """Make a handler of a step. It returns its state with the step's result, or with the seconds to `wait` first."""
    return lambda step: partial(_handle_task, name, step)


def step_handler(name: str) -> Handler:
    """Make the handler of the function `name`. It runs the step of that name in the job's row of the table."""

    async def run(project: Project, state: StepInput) -> Json | None:
        step = steps_of(state.job).get(name)  # an execution that began before an upgrade may call for more steps
        batch = (state.batch,) if isinstance(step, ForEachBatch) else ()
        if step and (steps := await step.run(project, state.job, *batch)):
            return {"plan": steps.model_dump() | {"describe": steps.describe, "batches": list(range(steps.batches))}}
        return None

    return task(name)(run)


def consumer(name: str) -> Callable[[Receive], Handler]:
    """Make a handler of a function that takes one message. Only the messages that fail are delivered again."""
    return lambda receive: partial(_handle_messages, name, receive)


def wait_seconds(asked: float, waits: int) -> int:
    """At least what was asked. Longer each time, and spread out, so that waiting jobs do not return together."""
    backoff = min(1.3**waits, MAX_BACKOFF_SECONDS) if asked else 0
    return max(1, math.ceil(asked), round(backoff * random.uniform(0.5, 1.5)))


def _handle_task(name: str, step: TaskStep, state: Json, context: LambdaContext) -> Json:
    work = StepInput.model_validate(state)
    started = time.monotonic()
    with about(work.job.id, repository=work.job.repository, step=name, after=work.job.after):
        try:
            result = asyncio.run(_run(name, step, work, context.get_remaining_time_in_millis() / 1000))
        except Later as later:
            if work.waits >= MAX_WAITS:
                raise Hopeless(f"gave up waiting: {later}") from later
            wait = wait_seconds(later.seconds, work.waits)
            logger.info("Waiting", reason=str(later), seconds=wait)
            return state | {"wait": wait, "waits": work.waits + 1}
        except PASSING:
            raise
        except SakuraError as error:
            raise Hopeless(str(error)) from error
        logger.info("Done")
    measure({"StepSeconds": time.monotonic() - started}, step=name)
    return state | (result or {}) | {"wait": 0, "waits": 0}


async def _run(name: str, step: TaskStep, work: StepInput, seconds_left: float) -> Json | None:
    pause_at = time.monotonic() + seconds_left - min(PAUSE_MARGIN_SECONDS, seconds_left / 5)
    at_once = int(os.environ["REPOSITORY_CONCURRENCY"])
    async with (
        cloud.open_project(work.job.repository, permissions_for(work.job, name), pause_at=pause_at) as project,
        turn(project.store, name, work.job.id, at_once=at_once, seconds=seconds_left),
    ):
        return await step(project, work)


def _handle_messages(name: str, receive: Receive, batch: Json, context: LambdaContext) -> Json:
    def handle(record: SQSRecord) -> None:
        with about(record.json_body["id"], repository=record.json_body.get("repository"), step=name):
            asyncio.run(receive(record.body))
            logger.info("Done")

    processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
    return dict(process_partial_response(batch, handle, processor, context))
