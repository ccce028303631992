"""`sakura setup`: takes a stack from `sam deploy` to its first review."""

import asyncio
import sys
from typing import Any

import click

from sakura.cli.options import Invocation, shared_options
from sakura.cli.questions import Questions
from sakura.cli.setup_actions import setup_actions
from sakura.cli.signals import end_at_once_when_terminated
from sakura.cli.target import target_options
from sakura.errors import InputError
from sakura.settings.keys import find_key
from sakura.settings.layers import Layers
from sakura.setup.accounts import ACCOUNT_NAMES, read_base_url
from sakura.setup.admins import ensure_admin, read_email
from sakura.setup.app import AppWishes, connect_app, read_app_name, read_organisation
from sakura.setup.choices import COMMIT_MODE, ModelWishes, choose_commit_mode, choose_models, read_model
from sakura.setup.cost import search_cost
from sakura.setup.doctor.deployed import check_bedrock
from sakura.setup.stack import Target, aws_errors, find_stack

_SETTING_FLAGS = {
    "model": "model",
    "summary_model": "summary_model",
    "embedding_model": "embedding_model",
    "commit_mode": COMMIT_MODE,
}


@click.command()
@click.option("--actions", is_flag=True, help="Write a workflow for GitHub Actions. It needs no stack.")
@click.option("--action", metavar="OWNER/REPO@COMMIT", help="With --actions: where Sakura is on GitHub.")
@click.option("--force", is_flag=True, help="With --actions: write over a workflow that is there.")
@target_options
@click.option("--org", metavar="LOGIN", type=read_organisation, help="Who is to own the App. Default: you.")
@click.option("--app-name", metavar="NAME", type=read_app_name, help="Its name, unique on GitHub.")
@click.option("--no-browser", is_flag=True, help="For a remote shell: copy one address out, and paste one back.")
@click.option("--port", metavar="N", type=click.IntRange(1, 65535), help="The page's port, for an SSH tunnel.")
@click.option("--replace-app", is_flag=True, help="Put another App in the place of the present one.")
@click.option("--provider", type=click.Choice(list(ACCOUNT_NAMES)), help="Default: by the model's name.")
@click.option(
    "--base-url",
    metavar="URL",
    type=read_base_url,
    help="The models' endpoint: OpenAI-compatible, unless --provider says otherwise.",
)
@click.option("--model", metavar="NAME", type=read_model, help="The model for reviews.")
@click.option("--summary-model", metavar="NAME", type=read_model, help="One for summaries and memory, or none.")
@click.option("--embedding-model", metavar="NAME", type=read_model, help="One for search, or none.")
@click.option("--replace-key", is_flag=True, help="Store a new API key: typed, or from the environment.")
@click.option("--no-test", is_flag=True, help="Store the models without trying them first.")
@click.option("--commit-mode", type=click.Choice(["direct", "pull_request"]), help="How memory is committed.")
@click.option("--admin", metavar="EMAIL", type=read_email, help="Invite someone to the console, as an admin.")
@click.option("--no-input", is_flag=True, help="Ask nothing, as when there is no terminal.")
@shared_options
async def command(call: Invocation, stack: str | None, region: str | None, profile: str | None, **flags: Any) -> None:
    """Give a deployed stack its GitHub App, models and first admin; or, with --actions, write a workflow.

    For a stack, run it after `sam build && sam deploy`. It is safe to run again: it keeps what is there, and goes on
    where it stopped. --set stores a setting in the deployment.

    Secrets are never flags. What the deployment lacks is taken from OPENAI_API_KEY, OPENAI_BASE_URL,
    ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL, SAKURA_MODEL, SAKURA_SUMMARY_MODEL and SAKURA_EMBEDDING_MODEL. A model named
    bedrock/ID needs no key. To use an App that you already have, set SAKURA_GITHUB_APP_ID,
    SAKURA_GITHUB_PRIVATE_KEY_FILE and SAKURA_WEBHOOK_SECRET.

    For GitHub Enterprise Server, deploy with the parameter GitHubApiUrl=https://HOST/api/v3.
    """
    end_at_once_when_terminated()
    if flags["actions"]:
        await setup_actions(call, flags)
        return
    if flags["action"] or flags["force"]:
        raise InputError("--action and --force go with --actions")
    app_wishes = AppWishes(
        flags["org"], flags["app_name"], replace=flags["replace_app"], by_hand=flags["no_browser"], port=flags["port"]
    )
    model_wishes = ModelWishes(
        _settings(call, flags),
        flags["base_url"],
        replace_key=flags["replace_key"],
        test=not flags["no_test"],
        provider=flags["provider"],
    )
    dialogue = Questions(call, attended=sys.stdin.isatty() and not flags["no_input"])

    found = await asyncio.to_thread(find_stack, Target(stack, region, profile).completed_from(call.workdir))
    deployment = found.cloud.deployment
    dialogue.tell(f"Setting up the stack {found.name} in {found.region}.")
    with aws_errors():
        dialogue.heading("1/4  GitHub App")
        app = await connect_app(found, app_wishes, dialogue)
        dialogue.heading("2/4  Models")
        await choose_models(deployment, model_wishes, dialogue)
        if (bedrock := await check_bedrock(found)).status == "failed":
            dialogue.warn(f"{bedrock.detail} {bedrock.fix}")
        if cost := search_cost(found.outputs.get("Search")):
            dialogue.tell(cost)
        dialogue.heading("3/4  Memory")
        await choose_commit_mode(deployment, dialogue)
        dialogue.heading("4/4  Console")
        admins = await ensure_admin(found, flags["admin"], dialogue)
        settings = (await deployment.settings()).values

    install_url = f"{app.url}/installations/new"
    result = {
        "stack": found.name,
        "region": found.region,
        "app": app.model_dump(include={"id", "slug", "owner", "url"}),
        "settings": settings,
        "admins": admins,
        "install_url": install_url,
        "admin_url": found.admin_url,
        "webhook_url": found.webhook_url,
        "warnings": dialogue.warnings,
    }
    call.emit(
        result,
        call.translated(
            f"\nInstall the App on your repositories, then open a pull request:\n  {install_url}\n"
            f"The console:\n  {found.admin_url}\n"
            "`sakura doctor` checks that everything works."
        ),
    )


def _settings(call: Invocation, flags: dict[str, Any]) -> dict[str, object]:
    """The settings to store, from the flags. An unknown key is refused: stored, it would warn in every review."""
    given = {**Layers.from_environment(call.sets).overrides}
    given |= {key: flags[flag] for flag, key in _SETTING_FLAGS.items() if flags[flag] is not None}
    return {find_key(name).name: find_key(name).read(value) for name, value in given.items()}
