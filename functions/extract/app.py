"""Turns reflections into rules, documents and plans, when that is due."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("extract")
