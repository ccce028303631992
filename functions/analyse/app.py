"""Analyses an issue."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("analyse")
