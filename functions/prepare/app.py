"""Decides whether a pull request is reviewed, starts its check run, and plans the batches."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("prepare")
