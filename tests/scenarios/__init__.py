"""Helpers that set a scene for tests. The fakes of outside services are in `tests/fakes/`."""
