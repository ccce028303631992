"""Sakura in GitHub Actions: one event in one process, on a runner that keeps nothing."""
