"""Starts an execution for each queued memory job."""

from sakura.hosts.lambdas import cloud, consumer
from sakura.records.runs import Job


@consumer("start_memory")
async def handler(message: str) -> None:
    await cloud.machine("memory").start(Job.model_validate_json(message))
