"""Posts an issue's analysis and its labels, and queues the reflection."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("publish_analysis")
