"""Sending to an SQS queue."""

import hashlib

from sakura.aws.clients import client


def enqueue(queue_url: str, message: str, *, tenant: str) -> None:
    """Send a message, grouped by tenant so that SQS serves quiet tenants ahead of one with a backlog."""
    group = hashlib.sha256(tenant.encode()).hexdigest()  # a repository's name can be longer than a group's may
    client("sqs").send_message(QueueUrl=queue_url, MessageBody=message, MessageGroupId=group)
