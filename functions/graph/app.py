"""Draws a pull request's import graph."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("graph")
