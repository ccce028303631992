"""Summarises a pull request."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("summary")
