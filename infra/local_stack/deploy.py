"""`sam deploy`, aimed at the emulator. There is no build: the functions use this environment's packages."""

import os
import shutil
import tempfile
from pathlib import Path

from sakura.aws.clients import client
from sakura.errors import SakuraError

from .processes import running

STACK = "sakura"
# SAM CLI pins a boto3 that the emulator cannot use, so it runs from an environment of its own.
SAM = ("tool", "run", "--quiet", "--from", "aws-sam-cli==1.170.0", "sam")
# Not samconfig.toml's default, where `sam deploy --guided` saves a real account's profile, region and bucket.
CONFIG = "local-stack"
# The emulator has neither OpenSearch nor managed login, and no account's limit to keep under.
PARAMETERS = ("Search=embedded", "SignInPages=classic", "RepositoryConcurrency=16", 'SweepSchedule="rate(1 minute)"')


def deploy(github_api_url: str) -> dict[str, str]:
    """Returns the stack's outputs."""
    if not (uv := shutil.which(os.environ.get("UV", "uv"))):  # `uv run` says where it is, even if PATH does not
        raise SakuraError("the local stack runs SAM CLI through uv, which is not on PATH; install it")
    options = ["--template-file", "template.yaml", "--stack-name", STACK, "--config-env", CONFIG, "--no-progressbar"]
    command = [uv, *SAM, "deploy", *options, "--parameter-overrides", *PARAMETERS, f"GitHubApiUrl={github_api_url}"]
    with tempfile.NamedTemporaryFile() as log, running(command, Path(log.name)) as sam:
        if sam.wait():
            raise SakuraError(f"sam deploy failed:\n{log.read()[-6000:].decode(errors='replace')}")
    [stack] = client("cloudformation").describe_stacks(StackName=STACK)["Stacks"]
    return {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}


def function_variables(emulator_url: str) -> dict[str, dict[str, str]]:
    """Return each deployed function's variables by its name in the template, as `sam local invoke --env-vars` reads."""
    listing = client("cloudformation").get_paginator("list_stack_resources").paginate(StackName=STACK)
    variables = {}
    for function in listing.search("StackResourceSummaries[?ResourceType == 'AWS::Lambda::Function']"):
        deployed = client("lambda").get_function_configuration(FunctionName=function["PhysicalResourceId"])
        variables[function["LogicalResourceId"]] = deployed["Environment"]["Variables"] | {
            "LOCAL_AWS_ENDPOINT": emulator_url
        }
    return variables
