from tests.scenarios.console import console

__all__ = ["console"]
