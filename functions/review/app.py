"""Reviews one batch of a pull request's files."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("review")
