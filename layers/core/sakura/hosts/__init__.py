"""The places where Sakura runs. Each chooses the adapters, and hands them to a project."""
