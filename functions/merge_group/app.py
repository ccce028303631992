"""Passes the check run of a merge group, whose pull requests were reviewed already."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("merge_group")
