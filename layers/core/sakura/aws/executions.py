"""Jobs as executions of a Step Functions state machine."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import TYPE_CHECKING, Literal

from sakura.aws.clients import client
from sakura.records.runs import Job

if TYPE_CHECKING:
    from mypy_boto3_stepfunctions import SFNClient

MAX_BROKEN = 300


@dataclass(frozen=True)
class StateMachine:
    arn: str

    @property
    def _states(self) -> "SFNClient":
        states: SFNClient = client("stepfunctions")
        return states

    async def start(self, job: Job) -> None:
        """Start the job's execution. It is named after the job, so a duplicate finds it there and starts nothing."""
        state = json.dumps({"job": job.model_dump(mode="json")})
        with suppress(self._states.exceptions.ExecutionAlreadyExists):
            await asyncio.to_thread(self._states.start_execution, stateMachineArn=self.arn, name=job.id, input=state)

    async def broken(self, since: datetime) -> list[Job]:
        """The newest jobs started after `since` whose executions failed, timed out or were stopped."""
        return await asyncio.to_thread(
            lambda: self._jobs("FAILED", since) + self._jobs("TIMED_OUT", since) + self._jobs("ABORTED", since)
        )

    def _jobs(self, status: Literal["FAILED", "TIMED_OUT", "ABORTED"], since: datetime) -> list[Job]:
        page = self._states.list_executions(stateMachineArn=self.arn, statusFilter=status, maxResults=MAX_BROKEN)
        recent = takewhile(lambda execution: execution["startDate"] > since, page["executions"])
        inputs = (self._states.describe_execution(executionArn=found["executionArn"])["input"] for found in recent)
        return [Job.model_validate(json.loads(state)["job"]) for state in inputs]
