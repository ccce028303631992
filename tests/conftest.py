"""Keeps every test away from the developer's own accounts, settings and state."""

import os

import pytest
from hypothesis import settings

pytest_plugins = ["tests.scenarios.shop"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

_OUTSIDE = (
    "SAKURA_MODEL",
    "SAKURA_SUMMARY",
    "SAKURA_EMBEDDING",
    "SAKURA_ACCOUNT",
    "OPENAI_",
    "ANTHROPIC_",
    "GITHUB_",
    "GIT_",
    "AWS_",
)
for name in [name for name in os.environ if name.startswith(_OUTSIDE)]:
    del os.environ[name]
os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "SAM_CLI_TELEMETRY": "0",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}


@pytest.fixture(autouse=True)
def sakura_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SAKURA_HOME", str(home))
    return home


def need(found, what):
    """Skip for want of a program, except in CI, where nothing may be skipped."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found
