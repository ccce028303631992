"""Finds the deployed stack where `sam deploy` put it."""

import json
import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from sakura.aws.clients import client
from sakura.errors import InputError, SakuraError
from sakura.hosts.cloud import Cloud
from sakura.text.encoding import decode

DEFAULT_NAME = "sakura"
SAM_CONFIG = "samconfig.toml"
_OUTPUTS = {"AppSecret", "WebhookSecret", "ModelsSecret", "GitHubApiUrl", "SignInParameter", "UserPoolId"}
_IMPATIENT = Config(retries={"mode": "standard", "total_max_attempts": 2}, connect_timeout=3, read_timeout=10)


class NoStack(InputError):
    """Nothing is deployed, or nothing says where to look."""


class AwsFailed(SakuraError):
    """AWS refused a request, or could not be reached."""


@dataclass(frozen=True)
class Target:
    """Where to look for the stack. A field is None where nobody has said."""

    name: str | None = None
    region: str | None = None
    profile: str | None = None

    def completed_from(self, folder: Path) -> Self:
        """Fill in what the flags left out, as SAM does: from the nearest samconfig.toml, then the environment."""
        saved = _sam_parameters(folder)
        return type(self)(
            self.name or saved.get("stack_name"),
            self.region or saved.get("region") or os.environ.get("AWS_REGION"),
            self.profile or saved.get("profile"),
        )


@dataclass(frozen=True)
class Stack:
    name: str
    region: str
    status: str
    outputs: Mapping[str, str]
    admin_url: str

    @property
    def webhook_url(self) -> str:
        return self.admin_url.removesuffix("/admin") + "/webhook"

    @property
    def github_api_url(self) -> str:
        return self.outputs["GitHubApiUrl"].rstrip("/")

    @cached_property
    def cloud(self) -> Cloud:
        return Cloud.from_outputs(self.outputs)


def find_stack(target: Target) -> Stack:
    """Find the stack, and point this process's AWS clients at its account and region."""
    point_aws_at(target)
    name = target.name or DEFAULT_NAME
    with aws_errors():
        session = boto3.Session()
        if not (region := session.region_name):
            raise NoStack(f"no AWS region is set; pass --region, or name it in {SAM_CONFIG} or AWS_REGION")
        if not session.get_credentials():
            raise NoStack(
                "there are no AWS credentials; sign in to AWS, or pass --profile "
                "(for an EC2 instance's own role: aws configure export-credentials --format env)"
            )
        try:
            [stack] = session.client("cloudformation", config=_IMPATIENT).describe_stacks(StackName=name)["Stacks"]
        except ClientError as error:
            if "does not exist" not in str(error):
                raise
            raise NoStack(
                f"there is no stack named {name} in {region}; run `sam build && sam deploy`, or pass --stack"
            ) from None
        outputs = {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", ())}
        if not outputs.keys() >= _OUTPUTS:
            raise InputError(
                f"the stack {name} in {region} ({stack['StackStatus']}) is not a finished deployment of Sakura; "
                "let `sam deploy` end well, or name another with --stack"
            )
        # Unlike the outputs, this holds the address that the API really answers at, on an emulator too.
        sign_in = client("ssm").get_parameter(Name=outputs["SignInParameter"])["Parameter"]["Value"]
    return Stack(name, region, stack["StackStatus"], outputs, json.loads(sign_in)["admin_url"])


def point_aws_at(target: Target) -> None:
    # With no credentials, boto3 would end its search at the instance-metadata address, and wait there.
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    if target.region:
        os.environ["AWS_DEFAULT_REGION"] = os.environ["AWS_REGION"] = target.region
    if target.profile:
        os.environ["AWS_PROFILE"] = target.profile
        os.environ.pop("AWS_ACCESS_KEY_ID", None)  # it would outrank the profile


@contextmanager
def aws_errors() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise AwsFailed(f"AWS: {error}") from error


def _sam_parameters(folder: Path) -> dict[str, str]:
    folder = folder.resolve()
    file = next((path for above in (folder, *folder.parents) if (path := above / SAM_CONFIG).is_file()), None)
    if file is None:
        return {}
    try:
        commands = tomllib.loads(decode(file.read_bytes())).get("default", {})
        saved = commands.get("global", {}).get("parameters", {}) | commands.get("deploy", {}).get("parameters", {})
    except (OSError, tomllib.TOMLDecodeError, AttributeError, TypeError) as error:
        raise InputError(f"{file} cannot be read as SAM's configuration: {error}") from None
    return {name: str(value) for name, value in saved.items()}
