import json
import subprocess
import sys
from importlib.metadata import version

import click
import pytest
from click.testing import CliRunner

from sakura.cli.main import main
from sakura.cli.names import pull_named
from sakura.cli.options import shared_options
from sakura.errors import InputError, ModelFailed, NotFound
from tests.scenarios.repos import Repo


def run(*arguments, **variables):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], env=variables, catch_exceptions=False)


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path, {"a.py": "a = 1\n"})


@pytest.mark.parametrize("arguments", [["--help"], ["memory", "--help"]])
def test_help_loads_no_command(arguments):
    script = (
        f"import sys; from sakura.cli.main import main; main({arguments}, standalone_mode=False); print(*sys.modules)"
    )
    words = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "Commands:" in words
    assert not {"sakura.cli.options", "pydantic", "rich", "asyncio"} & set(words)


def test_the_version_is_the_distributions():
    assert run("--version").stdout == f"sakura {version('sakura-reviewer')}\n"


def test_a_misspelt_command_names_the_nearest():
    result = run("reveiw")
    assert (result.exit_code, "'review'" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "text",
    [
        "acme/shop.js#41",
        "https://github.com/acme/shop.js/pull/41",
        "github.com/acme/shop.js/pull/41/files#diff-1",
        "https://git.example.com:8443/acme/shop.js/pull/41?w=1",
    ],
)
def test_a_pull_request_is_named_briefly_or_by_its_url(text, monkeypatch):
    if "example.com" in text:
        monkeypatch.setenv("GITHUB_API_URL", "https://git.example.com:8443/api/v3")
    assert pull_named(text) == ("acme/shop.js", 41)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--pr", "41"], "OWNER/REPO#N"),
        (["--pr", "acme/..#1"], "OWNER/REPO#N"),
        (["--pr", "https://github.com/acme/shop/issues/41"], "OWNER/REPO#N"),
        (["--pr", "acme/shop#41"], "GITHUB_TOKEN"),
        (["--pr", "acme/shop#41", "--base", "main"], "--base"),
        (["--post"], "--pr"),
        (["--base", "nowhere"], "nowhere"),
        (["--fail-on", "huge"], "critical"),
        (["--set", "min_severity=huge"], "min_severity takes one of"),
        (["-C", "nowhere"], "nowhere"),
    ],
)
def test_wrong_usage_exits_with_2_names_the_cause_and_prints_no_result(repo, arguments, cause):
    result = run("review", "--json", "-C", repo.root, *arguments, GH_TOKEN=None)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("error", "code"), [(InputError, 2), (NotFound, 2), (ModelFailed, 3), (KeyError, 3), (KeyboardInterrupt, 130)]
)
def test_no_failure_exits_with_the_code_for_findings(error, code):
    @click.command()
    @shared_options
    async def command(call):
        raise error("\x1b[2J")

    result = CliRunner().invoke(command)
    assert (result.exit_code, result.stdout) == (code, "")
    assert "\x1b" not in result.stderr


def test_config_shows_the_values_in_effect_with_their_origin_and_no_secret(repo):
    repo.write({".sakura/config.yml": "ignore_paths: docs/\nreview_draft: true\n"})
    variables = {"SAKURA_MODEL": "unknown-1.5", "OPENAI_API_KEY": "sk-secret", "GITHUB_TOKEN": "ghp-secret"}
    result = run("config", "--json", "-C", repo.root, "--set", "models.unknown-1.5.max_output_tokens=4000", **variables)
    shown = {key: (setting["value"], setting["origin"]) for key, setting in json.loads(result.stdout).items()}
    assert shown["model"] == ("unknown-1.5", "environment (SAKURA_MODEL)")
    assert shown["summary_model"] == ("unknown-1.5", "default")
    assert shown["context_window_tokens"] == (128_000, "default")
    assert shown["max_output_tokens"] == shown["models.unknown-1.5.max_output_tokens"] == (4000, "--set")
    assert shown["ignore_paths"] == (["docs/"], "repository (.sakura/config.yml)")
    assert "the nearest is review_drafts" in result.stderr
    assert "secret" not in result.output.replace("scan_secrets", "")


def test_config_is_a_table_even_outside_a_repository(tmp_path):
    rows = [row.split() for row in run("config", "-C", tmp_path, "--set", "fail_on=major").stdout.splitlines()]
    assert ["fail_on", "major", "--set"] in rows
