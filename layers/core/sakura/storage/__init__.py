"""What is stored: records and leases, the log of runs, quotas, the audit log, the deployment."""
