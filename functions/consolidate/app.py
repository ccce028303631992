"""Folds reflections into SAKURA.md and memory.md, when that is due."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("consolidate")
