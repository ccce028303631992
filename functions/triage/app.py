"""Gives the findings of all batches their second look, and ranks them."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("triage")
