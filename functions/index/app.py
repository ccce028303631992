"""Brings the search index up to date with .sakura/."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("index")
