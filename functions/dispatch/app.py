"""Turns queued webhooks into jobs."""

from sakura.hosts.lambdas import cloud, consumer
from sakura.records.events import Event


@consumer("dispatch")
async def handler(message: str) -> None:
    await cloud.dispatch.receive(Event.model_validate_json(message))
