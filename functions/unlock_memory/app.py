"""Reports how a memory job went, and gives the repository's memory lease back."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("unlock_memory")
