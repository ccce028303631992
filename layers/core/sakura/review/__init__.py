"""From a change to a published review: admit, prepare, plan, read, ground, verify, receipt, publish."""
