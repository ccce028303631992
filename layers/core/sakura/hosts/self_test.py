"""What `sakura doctor` has the review function try, since only that function has its role and Lambda's own system."""

from collections.abc import Awaitable, Callable

from botocore.exceptions import ClientError

from sakura.errors import SakuraError
from sakura.hosts.cloud import Cloud
from sakura.model.client import Endpoints
from sakura.model.probe import probe
from sakura.ports import Json
from sakura.settings.layers import Layers
from sakura.storage.quota import QUOTAS
from sakura.storage.store import DEPLOYMENT

_NO_REPOSITORY = "sakura--doctor/none"
"""GitHub gives out no such name."""


async def self_test(cloud: Cloud, names: list[str]) -> Json:
    """Run the named trials, and return what went wrong in each: nothing, if it passed. They change no record."""
    trials: dict[str, Callable[[Cloud], Awaitable[str]]] = {"roles": _roles, "search": _search, "bedrock": _bedrock}
    problems = {}
    for name in names:
        try:
            problems[name] = await trials[name](cloud)
        except (SakuraError, ClientError) as error:
            problems[name] = str(error)
    return problems


async def _roles(cloud: Cloud) -> str:
    await cloud.deployment.settings()
    await cloud.deployment.blobs.get(f"{_NO_REPOSITORY}/missing")
    for scope, wanted in {_NO_REPOSITORY: True, QUOTAS: True, DEPLOYMENT: False, "audit:none:none": False}.items():
        if await _may_write(cloud, scope) != wanted:
            return f"it {'cannot' if wanted else 'can'} write to the table under {scope}"
    return ""


async def _may_write(cloud: Cloud, scope: str) -> bool:
    """The write's condition never holds, and DynamoDB looks at the role first."""
    try:
        await cloud.deployment.state.put(scope, "doctor", "{}", over="no such revision")
    except ClientError as error:
        if error.response["Error"]["Code"] != "AccessDeniedException":
            raise
        return False
    return True


async def _search(cloud: Cloud) -> str:
    await cloud.index.held(_NO_REPOSITORY)
    return ""


async def _bedrock(cloud: Cloud) -> str:
    settings = Layers((await cloud.deployment.settings()).values).without_repository().settings
    endpoints = Endpoints(await cloud.deployment.accounts())
    for tried in (await probe(endpoints, settings, "main"), await probe(endpoints, settings, "summary")):
        if not tried.ok:
            return f"{tried.model}: {tried.message}"
    return ""
