"""Checks a deployment, link by link."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import urlsplit

from pydantic import ValidationError

from sakura.aws.clients import client
from sakura.aws.secrets import AwsSecret
from sakura.errors import ModelFailed
from sakura.github.app import App
from sakura.model.client import Endpoints
from sakura.settings import Settings
from sakura.settings.layers import Layers, Resolved
from sakura.setup.admins import admins
from sakura.setup.doctor import aws, github, models
from sakura.setup.doctor.diagnosis import Diagnoses, Diagnosis, counted, examine, failed, ok, skipped, warning
from sakura.setup.doctor.search import check_index
from sakura.setup.stack import Stack
from sakura.setup.unfinished import Unfinished
from sakura.storage.deployment import ADMINS, NotSetUp

_DEAD_LETTERS = {"EventDeadLetters": "webhook", "MemoryDeadLetters": "memory job"}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_HOW = "Choose one with `sakura setup`, or on the console's /config page."


async def check_deployment(stack: Stack) -> Diagnoses:
    """Run every check. Each reads what it needs, so a secret that cannot be read fails only those that use it."""

    async def with_model(check: Callable[..., Awaitable[Diagnosis]]) -> Diagnosis:
        endpoints = Endpoints(await stack.cloud.deployment.accounts())
        return await check(endpoints, await _settings(stack), how=_HOW)

    async def index() -> Diagnosis:
        return await check_index(stack, await _settings(stack))

    stored = {"stack": _stack(stack), "secrets": _secrets(stack), "settings": _stored_settings(stack)}
    work = {
        "concurrency": asyncio.to_thread(aws.check_concurrency, stack),
        "roles": aws.check_roles(stack),
        "executions": asyncio.to_thread(aws.check_executions, stack),
        "alarms": asyncio.to_thread(aws.check_alarms, stack),
        "dead letters": asyncio.to_thread(_dead_letters, stack),
        "model": with_model(models.check_main),
        "bedrock": _bedrock(stack),
        "summary model": with_model(models.check_summary),
        "embeddings": with_model(models.check_embeddings),
        "index": index(),
        "console": aws.check_console(stack),
        "admins": asyncio.to_thread(_admins, stack),
    }
    first, app, last = await asyncio.gather(examine(stored), _check_app(stack), examine(work))
    return first | app | last


async def check_bedrock(stack: Stack) -> Diagnosis:
    """Check that the functions may call Bedrock, if a model is there, by the stack's parameter alone."""
    settings, endpoints = await _settings(stack), Endpoints(await stack.cloud.deployment.accounts())
    accounts = []
    for name in filter(None, (settings.model, settings.summary_model)):
        with suppress(ModelFailed):  # an account that is gone is the news of the model's own check
            accounts.append(endpoints.route(settings, name).account)
    if not any(account.provider == "bedrock" and not account.api_key for account in accounts):
        return skipped("No model is called there with the functions' own roles.")
    if stack.outputs.get("Bedrock") != "enabled":
        return failed("The functions may not call Bedrock.", "Run `sam deploy --parameter-overrides Bedrock=enabled`.")
    return ok("The functions may call it.")


async def _bedrock(stack: Stack) -> Diagnosis:
    if (allowed := await check_bedrock(stack)).status != "ok":
        return allowed
    fix = "See that the model is enabled for this account and region, in Bedrock's console."
    return await aws.tried_by_function(stack, "bedrock", passed="It answers the functions' own role.", fix=fix)


async def _check_app(stack: Stack) -> Diagnoses:
    async def with_app(check: Callable[[App], Awaitable[Diagnosis]]) -> Diagnosis:
        try:
            async with stack.cloud.open_app() as app:
                return await check(app)
        except (NotSetUp, ValidationError):
            return skipped("The stack holds no App.")

    async def installations(app: App) -> Diagnosis:
        return await github.check_installations(app, (await _settings(stack)).allowed_accounts)

    checks: dict[str, Callable[[App], Awaitable[Diagnosis]]] = {
        "permissions": github.check_permissions,
        "installations": installations,
        "tokens": github.check_tokens,
        "webhook": lambda app: github.check_webhook(app, stack.webhook_url),
        "deliveries": github.check_deliveries,
    }
    report = await examine({"app": with_app(github.check_sign_in)})
    if report["app"].status != "ok":
        return report | dict.fromkeys(checks, skipped("This needs the App to sign in."))
    return report | await examine({name: with_app(check) for name, check in checks.items()})


async def _stack(stack: Stack) -> Diagnosis:
    detail, events = f"{stack.name} in {stack.region}: {stack.status}.", "its events in CloudFormation say why"
    if stack.status.endswith("FAILED") or stack.status.startswith("DELETE"):
        return failed(detail, f"Mend the cause ({events}), and run `sam deploy` again.")
    if "ROLLBACK" in stack.status:
        return warning(detail, f"The last deployment was undone, so the one before still runs; {events}.")
    return warning(detail, "Wait for the deployment to end.") if stack.status.endswith("PROGRESS") else ok(detail)


async def _secrets(stack: Stack) -> Diagnosis:
    deployment, attempt = stack.cloud.deployment, Unfinished.of(stack).load()
    if attempt and attempt.created:
        return failed("A new App's key is still on this machine, and not in the stack.", "Run `sakura setup` again.")
    try:
        await deployment.app()
        accounts = await deployment.accounts()
    except NotSetUp:
        return failed("The stack has no GitHub App yet.", "Run `sakura setup`.")
    except ValidationError as error:
        fix = "In Secrets Manager, restore its last version, or set it to {} and run `sakura setup`."
        secret = "AppSecret" if error.title == "AppCredentials" else "ModelsSecret"
        return failed(f"The stack's {secret} is not as Sakura wrote it.", fix)
    webhook_secret = await AwsSecret(stack.outputs["WebhookSecret"]).read()
    if webhook_secret != webhook_secret.strip():
        return warning("The stack's WebhookSecret starts or ends with white space.", "Remove it, unless GitHub's does.")
    near = [name for name, account in accounts.items() if _is_near(account.base_url or "")]
    if near and not _is_near(stack.admin_url):
        detail = f"The model account {near[0]} is on this machine, which the stack's functions cannot reach."
        return failed(detail, "Give it a public address, with `sakura setup --base-url URL`.")
    return ok(f"The App's key, the webhook secret and {counted(len(accounts), 'model account')} are stored.")


async def _stored_settings(stack: Stack) -> Diagnosis:
    resolved = await _resolved(stack)
    if resolved.warnings:
        return warning("\n".join(resolved.warnings), "Correct them on the console's /config page.")
    return ok(f"{len(resolved.origins)} set. The commit mode is {resolved.settings.sakura_memory.commit_mode}.")


def _dead_letters(stack: Stack) -> Diagnosis:
    held, count = {}, "ApproximateNumberOfMessages"
    for output, what in _DEAD_LETTERS.items():
        url = stack.outputs[output]
        if number := int(client("sqs").get_queue_attributes(QueueUrl=url, AttributeNames=[count])["Attributes"][count]):
            held[url.rpartition("/")[2]] = counted(number, what)
    if held:
        fix = f"Mend the cause, which is in the log group {stack.outputs['LogGroup']}. Then, in SQS, redrive "
        return failed(f"{' and '.join(held.values())} could not be started.", f"{fix}{' and '.join(held)}.")
    return ok("Both queues are empty.")


def _admins(stack: Stack) -> Diagnosis:
    if present := admins(stack):
        return ok(f"{counted(len(present), 'person', 'people')} in {ADMINS}, at {stack.admin_url}")
    return warning(f"Nobody is in {ADMINS}, so nobody can change anything.", "Run `sakura setup --admin EMAIL`.")


async def _resolved(stack: Stack) -> Resolved:
    return Layers((await stack.cloud.deployment.settings()).values).without_repository()


async def _settings(stack: Stack) -> Settings:
    return (await _resolved(stack)).settings


def _is_near(url: str) -> bool:
    return urlsplit(url).hostname in _THIS_MACHINE
