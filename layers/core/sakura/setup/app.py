"""Gives a deployment its GitHub App: the one that it has, one that the environment names, or a new one."""

import asyncio
import os
import re
import secrets
from dataclasses import dataclass
from pathlib import Path

from sakura.aws.secrets import AwsSecret
from sakura.errors import Denied, InputError, NotFound
from sakura.github.app import App, AppInfo
from sakura.github.auth import AppAuth
from sakura.github.client import Client
from sakura.setup.browser import Registration, code_by_hand, code_by_loopback, has_browser
from sakura.setup.dialogue import Dialogue
from sakura.setup.stack import AwsFailed, Stack, aws_errors
from sakura.setup.unfinished import AppSecrets, SetupAttempt, Unfinished
from sakura.storage.audit import SETUP, AuditLog
from sakura.storage.deployment import NotSetUp
from sakura.text.encoding import decode

APP_VARIABLES = ("SAKURA_GITHUB_APP_ID", "SAKURA_GITHUB_PRIVATE_KEY_FILE", "SAKURA_WEBHOOK_SECRET")
MAX_NAME = 34
"""GitHub's limit."""


@dataclass(frozen=True)
class AppWishes:
    organisation: str | None = None
    name: str | None = None
    replace: bool = False
    by_hand: bool = False
    port: int | None = None


async def connect_app(stack: Stack, wishes: AppWishes, dialogue: Dialogue) -> AppInfo:
    unfinished, named = Unfinished.of(stack), app_in_environment()
    attempt = unfinished.load()
    if attempt and attempt.created:
        dialogue.tell("An earlier run created an App, and stopped before it was stored.")
        return await _store_created(stack, attempt.created, dialogue)
    if not wishes.replace and (app := await _present_app(stack, dialogue, has_other=named is not None)):
        dialogue.done(f"Keeping {app.slug}, of {app.owner}, which works. --replace-app puts another in its place.")
        return app
    if named:
        app = await _sign_in(stack, named)  # first, so that a wrong key replaces nothing
        await _store(stack, named)
        unfinished.remove()
        dialogue.done(f"Stored the secrets of {app.slug}, of {app.owner}, from the environment.")
        return app
    if attempt:
        dialogue.tell(
            "An earlier run stopped while it waited for GitHub. If you created the App then, do not create another:\n"
            "for an hour, `sakura setup --no-browser` takes the address at which your browser stopped."
        )
    return await _store_created(stack, await _create(stack, wishes, attempt or SetupAttempt(), dialogue), dialogue)


def app_in_environment() -> AppSecrets | None:
    app_id, key_file, webhook_secret = values = [os.environ.get(name, "").strip() for name in APP_VARIABLES]
    if not any(values):
        return None
    if missing := [name for name, value in zip(APP_VARIABLES, values, strict=True) if not value]:
        raise InputError(f"to use an App that exists, also set {' and '.join(missing)}")
    return AppSecrets(app_id=app_id, private_key=read_private_key(key_file), webhook_secret=webhook_secret)


def read_private_key(file: str) -> str:
    try:
        return decode(Path(file).expanduser().read_bytes())
    except OSError as error:  # the variable is not quoted, since people put the key itself there
        raise InputError(f"SAKURA_GITHUB_PRIVATE_KEY_FILE must name the App's PEM file: {error.strerror}") from None


def read_organisation(text: str) -> str:
    login = text.strip().rstrip("/").rpartition("/")[2].removeprefix("@")
    if not re.fullmatch(r"[\w-]*", login, re.ASCII):
        raise InputError(f"an organisation is named as in its address, such as acme, not {text!r}")
    return login


def read_app_name(text: str) -> str:
    if not 0 < len(name := text.strip()) <= MAX_NAME:
        raise InputError(f"an App's name has 1 to {MAX_NAME} characters")
    return name


async def _present_app(stack: Stack, dialogue: Dialogue, *, has_other: bool) -> AppInfo | None:
    """The stored App, or None if there is none to keep. If GitHub is merely down, set-up ends and the App stays."""
    try:
        async with stack.cloud.open_app() as app:
            return await app.info()
    except NotSetUp:
        return None
    except (Denied, NotFound, InputError) as refusal:
        dialogue.warn(f"the stored App cannot sign in: {refusal}")
        if dialogue.confirm("Put another App in its place?", default=has_other):
            return None
        raise InputError("the stored App was left as it is; --replace-app puts another in its place") from None


async def _create(stack: Stack, wishes: AppWishes, attempt: SetupAttempt, dialogue: Dialogue) -> AppSecrets:
    organisation = wishes.organisation
    if organisation is None:
        dialogue.tell("The App is private: it can be installed only on the account that owns it.")
        organisation = dialogue.ask("Organisation (empty for your own account)", check=read_organisation)
    # A name is unique in all of GitHub, whose page lets the person change it.
    name = wishes.name or f"Sakura {organisation or secrets.token_hex(3)}"[:MAX_NAME]
    registration = Registration(stack, name, organisation, attempt.state)
    unfinished = Unfinished.of(stack)
    unfinished.save(attempt)  # also proves, before there is a key to lose, that it can be kept
    if wishes.by_hand or (dialogue.attended and not wishes.port and not has_browser()):
        code = code_by_hand(registration, dialogue)
    else:
        code = await code_by_loopback(registration, dialogue, wishes.port or 0)

    async def redeem() -> AppSecrets:
        async with Client(stack.github_api_url, None) as client:
            app = await App(client).convert_manifest(code)
        key, webhook_secret = app.private_key.get_secret_value(), app.webhook_secret.get_secret_value()
        created = AppSecrets(app_id=str(app.id), private_key=key, webhook_secret=webhook_secret)
        unfinished.save(SetupAttempt(created=created))
        return created

    redeeming = asyncio.create_task(redeem())
    try:
        return await asyncio.shield(redeeming)
    except asyncio.CancelledError:
        await redeeming  # a code works once, so Ctrl-C waits for what it bought
        raise


async def _store_created(stack: Stack, created: AppSecrets, dialogue: Dialogue) -> AppInfo:
    unfinished = Unfinished.of(stack)
    try:
        with aws_errors():
            await _store(stack, created)
    except AwsFailed as error:
        raise AwsFailed(f"{error}\nThe new App's key is safe in {unfinished.file}; run `sakura setup` again.") from None
    unfinished.remove()
    app = await _sign_in(stack, created)
    dialogue.done(f"Created {app.slug}, of {app.owner}. Its key is in Secrets Manager.")
    return app


async def _store(stack: Stack, app: AppSecrets) -> None:
    """Store the App's secrets. The key goes last: a deployment that has it counts as set up."""
    await AuditLog(stack.cloud.deployment.store(), SETUP).add("app.connect", app.app_id)
    if app.webhook_secret:
        await AwsSecret(stack.outputs["WebhookSecret"]).write(app.webhook_secret)
    await stack.cloud.deployment.save_app(app.app_id, app.private_key)


async def _sign_in(stack: Stack, app: AppSecrets) -> AppInfo:
    async with Client(stack.github_api_url, AppAuth(app.app_id, app.private_key)) as client:
        return await App(client).info()
