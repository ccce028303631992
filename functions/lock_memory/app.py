"""Takes the repository's memory lease, which the execution keeps to its end."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("lock_memory")
