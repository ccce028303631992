"""Writes the summary and the graph into a pull request's description."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("describe")
