"""Does a memory job's own work: a reflection, a lesson, an entry or a tidy."""

from sakura.hosts.lambdas import step_handler

handler = step_handler("reflect")
