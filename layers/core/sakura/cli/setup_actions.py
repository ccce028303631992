"""`sakura setup --actions`: writes the workflow, and says what is left to do."""

import os
from collections.abc import Mapping
from typing import Any

from sakura.cli.options import Invocation
from sakura.errors import InputError
from sakura.local.worktree import WorkingTree
from sakura.settings.layers import Layers
from sakura.setup.workflow import WORKFLOW, github_name, installed_from, workflow_text, write_workflow

SUGGESTED_MODEL = "gpt-6.1-terra"
_ROLES = ("model", "summary_model", "embedding_model")
_AWS_KEYS = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"]


async def setup_actions(call: Invocation, flags: Mapping[str, Any]) -> None:
    if call.sets or flags["commit_mode"]:
        raise InputError("with --actions, settings belong in .sakura/config.yml, and not in --set or --commit-mode")
    root = (await WorkingTree.around(call.workdir)).root
    settings = Layers.from_environment(()).without_repository().settings
    say = call.say
    models = {role: name for role in _ROLES if (name := flags[role] or getattr(settings, role))}
    models = {"model": SUGGESTED_MODEL} | {role: name for role, name in models.items() if name != "none"}
    variables = {f"SAKURA_{role.upper()}": name for role, name in models.items()}
    # A Claude model behind an endpoint of the user's own is taken to be behind an OpenAI-compatible gateway.
    usual = "anthropic" if models["model"].startswith("claude") and not flags["base_url"] else "openai"
    prefix = "ANTHROPIC" if (flags["provider"] or usual) == "anthropic" else "OPENAI"
    if flags["base_url"]:
        variables[f"{prefix}_BASE_URL"] = flags["base_url"]
    elif os.environ.get(url := f"{prefix}_BASE_URL"):
        call.warn(say("{name} was not copied, since a runner may not reach it. To use it, pass --base-url.", name=url))
    secrets = _secrets_for(models, prefix)

    action = flags["action"] or await installed_from()
    if not action:
        # Under any other owner's name, a stranger could create the repository and get the workflow's token.
        owner = (await github_name(root) or "YOUR_ACCOUNT/").partition("/")[0]
        action = f"{owner}/sakura-reviewer@main"
        call.warn(
            say(
                "This copy of Sakura did not come from GitHub, so the workflow uses {action}. "
                "Push Sakura there, or name its repository with --action OWNER/REPO@COMMIT.",
                action=action,
            )
        )
    changed = write_workflow(root, workflow_text(action, variables, secrets), replace=flags["force"])
    lines = [
        say("Wrote {path}.", path=WORKFLOW) if changed else say("{path} is up to date.", path=WORKFLOW),
        say("1. Add the secret for {model}:", model=models["model"]),
        *(f"     gh secret set {name}" for name in secrets),
        say("2. Commit the workflow to the default branch, and open a pull request."),
    ]
    call.emit({"workflow": WORKFLOW, "changed": changed, "action": action, "secrets": secrets}, "\n".join(lines))


def _secrets_for(models: Mapping[str, str], prefix: str) -> list[str]:
    names: list[str] = []
    for role, model in models.items():
        key = "OPENAI_API_KEY" if role == "embedding_model" else f"{prefix}_API_KEY"
        names += _AWS_KEYS if model.startswith("bedrock/") else [key]
    return list(dict.fromkeys(names))
