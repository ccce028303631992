"""The command: start the emulator, deploy, set up, say where it is, and serve until interrupted."""

import asyncio
import json
import os
import signal
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sakura.errors import InputError, SakuraError

from .console import open_console
from .deploy import deploy, function_variables
from .emulator import run_emulator
from .setup import Setup

if TYPE_CHECKING:
    from .demo.play import Demo


@click.command()
@click.option("--set", "sets", multiple=True, metavar="KEY=VALUE", help="A setting of the deployment. Repeatable.")
@click.option("--demo", is_flag=True, help="Fake GitHub and the model too, and play a few scripted pull requests.")
def main(sets: tuple[str, ...], demo: bool) -> None:
    """Deploy template.yaml to an emulator, print one line of JSON with its addresses, and serve until interrupted.

    The models come from SAKURA_MODEL, OPENAI_BASE_URL and the other variables of `sakura review`. The GitHub App comes
    from GITHUB_API_URL, SAKURA_GITHUB_APP_ID, SAKURA_GITHUB_PRIVATE_KEY_FILE and SAKURA_WEBHOOK_SECRET.
    With --demo, none of them is read.
    """
    for interruption in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(interruption, _interrupt)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or SAM, and each cold start, would compile every library anew
    try:
        if demo:
            from .demo.play import scripted_demo  # it loads the tests' fakes

            with scripted_demo(sets) as scripted:
                serve(scripted.setup, scripted)
        else:
            serve(Setup.from_environment(sets))
    except KeyboardInterrupt:
        _tell("Stopped.")
    except InputError as error:
        raise click.UsageError(str(error)) from error
    except SakuraError as error:
        raise click.ClickException(str(error)) from error


def serve(setup: Setup, demo: "Demo | None" = None) -> None:
    for warning in setup.warnings:
        _tell(f"Warning: {warning}")
    with tempfile.TemporaryDirectory(prefix="sakura-stack-") as folder, run_emulator(Path(folder)) as emulator:
        _tell(f"Deploying template.yaml. The log is {emulator.log}")
        outputs = deploy(setup.github_api_url)
        asyncio.run(setup.store(outputs))
        api_url = f"{emulator.url}/_aws/execute-api/{outputs['ApiId']}/live"
        console = open_console(outputs, emulator.url, f"{api_url}/admin")
        addresses = {"webhook_url": f"{api_url}/webhook", **console, "aws_endpoint": emulator.url}
        variables = Path(folder, "env-vars.json")
        variables.write_text(json.dumps(function_variables(emulator.url), indent=2))
        addresses |= {"env_vars": str(variables)} | ({"play_url": demo.encore.root} if demo else {})
        click.echo(json.dumps(addresses))
        if demo:
            _play(demo, outputs, addresses)
        _tell("Serving. Ctrl-C stops the stack and deletes its data.")
        emulator.wait()


def _play(demo: "Demo", outputs: Mapping[str, str], addresses: Mapping[str, str]) -> None:
    _tell(f"The console: {addresses['admin_url']}")
    _tell(f"Sign in as {addresses['admin_user']}, with the password {addresses['admin_password']}")
    _tell("Playing the demo, which you can watch there. Its repositories are made up, and its model reads a script.")
    asyncio.run(demo.play(outputs, addresses, _tell))
    _tell("The demo is ready. To see a setting such as min_severity take effect, change it in the console, and run")
    _tell(f"  curl -X POST {addresses['play_url']}")


def _interrupt(*_: object) -> None:
    """Once only, so that a second Ctrl-C does not cut the cleaning up short."""
    for interruption in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(interruption, signal.SIG_IGN)
    raise KeyboardInterrupt


def _tell(text: str) -> None:
    click.echo(text, err=True)
