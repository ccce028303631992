"""The steps of action.yml, run as a runner would run them, on Python 3.14 and from a clone of this repository."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import yaml

from tests.conftest import need
from tests.scenarios.actions import Actions
from tests.scenarios.repos import Repo, environment
from tests.scenarios.shop import cart
from tests.scenarios.stack import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
EXPRESSION = re.compile(r"\$\{\{ (\S+) \}\}")


def run_action(folder, variables, inputs):
    """Returns the log and the action's outputs. Steps that use another action, which only caches, are passed over."""
    known = {"github.action_path": str(folder), "runner.temp": variables["RUNNER_TEMP"]}
    known |= {f"inputs.{name}": value for name, value in inputs.items()}

    def filled(text):
        return EXPRESSION.sub(lambda found: known[found[1]], text)

    log = ""
    for step in (step for step in ACTION["runs"]["steps"] if "run" in step):
        (output := Path(variables["GITHUB_OUTPUT"])).write_text("")
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=filled(step["working-directory"]),
            env=variables | {name: filled(value) for name, value in step.get("env", {}).items()},
            capture_output=True,
            text=True,
        )
        log += done.stdout + done.stderr
        assert done.returncode == 0, log
        for name, value in (line.split("=", 1) for line in output.read_text().splitlines()):
            known[f"steps.{step['id']}.outputs.{name}"] = value
    return log, {name: filled(output["value"]) for name, output in ACTION["outputs"].items()}


def test_no_expression_stands_in_a_script_and_nothing_is_checked_out():
    steps = ACTION["runs"]["steps"]
    assert not any("${{" in step.get("run", "") for step in steps)
    assert [step["uses"].partition("@")[0] for step in steps if "uses" in step] == ["actions/cache"]
    assert "github.event" not in (ROOT / "action.yml").read_text()


def test_the_action_installs_from_the_lock_file_and_reviews_on_python_3_14(shop, tmp_path):
    tools = need(os.environ.get("ACTIONS_TOOLS"), "ACTIONS_TOOLS, a conda-forge prefix with python=3.14 and actionlint")
    clone = Repo(ROOT).clone(tmp_path / "action", "--depth=1").root
    pull = shop.repo.open_pull(cart(line_5="total = BUG"), title="$(touch pwned) `touch pwned`")
    variables = environment(shop.model, **Actions(shop, tmp_path).variables(pull.webhook))
    # A runner has no uv.
    variables["PATH"] = os.pathsep.join([f"{tools}/bin", str(Path(shutil.which("git")).parent), "/usr/bin", "/bin"])
    for name in ("VIRTUAL_ENV", "UV_COMPILE_BYTECODE"):
        variables.pop(name, None)
    settings = "fail_on=major\n\nsakura_memory.enabled=false\n"

    log, outputs = run_action(clone, variables, {"github-token": variables.pop("GITHUB_TOKEN"), "settings": settings})

    assert Path(variables["RUNNER_TEMP"], "sakura-env/lib/python3.14").is_dir()
    assert (outputs["status"], outputs["findings"], len(pull.threads)) == ("complete", "1", 1)
    assert pull.check_runs[-1].conclusion == "failure"
    assert re.fullmatch(r"::stop-commands::(\w{32})\n.*total = BUG.*::\1::\n", log[log.index("::") :], re.DOTALL)
    assert not list(tmp_path.rglob("pwned"))
