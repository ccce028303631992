"""Answers a maintainer in one of Sakura's review threads."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("reply")
