"""Posts the review, completes the check run, and queues the reflection."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("publish")
