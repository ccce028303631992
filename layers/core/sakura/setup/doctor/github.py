"""Checks the GitHub App: that it signs in, may do its work, and hears of what happens."""

from collections.abc import Collection, Mapping

from sakura.errors import Denied, InputError, NotFound
from sakura.github.app import App, AppInfo, Delivery, Installation
from sakura.github.auth import AppAuth
from sakura.github.viewer import VIEWER
from sakura.hosts.tokens import READ_CODE
from sakura.setup.doctor.diagnosis import Diagnosis, counted, failed, ok, skipped, warning
from sakura.setup.manifest import missing_events, missing_permissions, needless_permissions
from sakura.storage.deployment import served_accounts

LAST_DELIVERIES = 50
_MERGE_QUEUE_ONLY = {"the permission merge_queues (read)", "the event merge_group"}


async def check_sign_in(app: App) -> Diagnosis:
    try:
        info = await app.info()
    except (Denied, NotFound, InputError) as refusal:
        fix = "Check this machine's clock. If the App or its key was deleted, run `sakura setup --replace-app`."
        return failed(str(refusal), fix)
    return ok(f"{info.slug}, of {info.owner}.")


async def check_permissions(app: App) -> Diagnosis:
    info = await app.info()
    where = f"{_settings(info)}, under Permissions & events"
    if lacks := _lacking(info.permissions, info.events):
        return _by_gravity(lacks, f"The App lacks {', '.join(lacks)}.", f"Add what is missing {where}.")
    if needless := needless_permissions(info.permissions):
        return warning(f"The App may do more than it needs to: {', '.join(needless)}.", f"Take that away {where}.")
    return ok("The permissions and events are those of the manifest.")


async def check_installations(app: App, allowed_accounts: Collection[str]) -> Diagnosis:
    info, installations = await app.info(), await app.installations()
    allowed = served_accounts(allowed_accounts or [info.owner])
    if not installations:
        return failed("The App is installed nowhere.", f"Install it: {info.url}/installations/new")
    found = [_installation(installation, info, allowed) for installation in installations]
    if troubles := [each for each in found if each.status != "ok"]:
        verdict = failed if any(each.status == "failed" for each in troubles) else warning
        return verdict("\n".join(each.detail for each in troubles), "\n".join(each.fix for each in troubles))
    return ok(f"Installed on {', '.join(installation.account for installation in installations)}.")


async def check_tokens(app: App) -> Diagnosis:
    """Check that GitHub gives a narrowed token, and names it as Sakura expects when it looks for its own comments."""
    info, active = await app.info(), [each for each in await app.installations() if not each.suspended]
    if not active or not isinstance(auth := app.client.credentials, AppAuth):
        return skipped("This needs an installation.")
    narrowed = app.client.using(auth.installation(active[0].id, permissions=READ_CODE))
    login = (await narrowed.query("asking whose token this is", VIEWER))["viewer"]["login"]
    if login.removesuffix("[bot]").lower() != info.slug.lower():
        return failed(f"GitHub calls the App {login}, so Sakura may not know its own comments.", "Please report this.")
    return ok(f"GitHub gives a token that only reads, and calls it {login}.")


async def check_webhook(app: App, expected: str) -> Diagnosis:
    info, url = await app.info(), await app.webhook_url()
    if url.rstrip("/") != expected:
        fix = f"Set the webhook URL to {expected} {_settings(info)}, unless a proxy of yours passes them on."
        return failed(f"GitHub sends webhooks to {url or 'no address'}, not to this stack.", fix)
    return ok("GitHub sends webhooks to this stack.")


async def check_deliveries(app: App) -> Diagnosis:
    # GitHub pings a new App at once, before `sakura setup` can have stored the secret that signs it.
    attempts = [each for each in await app.deliveries(limit=LAST_DELIVERIES) if each.arrived or each.event != "ping"]
    if not attempts:
        return warning("GitHub has sent no webhook of late.", "Open a pull request, then run `sakura doctor` again.")
    arrived = {attempt.guid for attempt in attempts if attempt.arrived}
    lost = {attempt.guid for attempt in attempts} - arrived
    last = attempts[0]
    if not last.arrived:
        detail = f"The last webhook ({_described(last)}) failed: {last.status or last.status_code}."
        return failed(detail, _remedy(last))
    if lost:
        detail = f"{len(lost)} of the last {len(arrived | lost)} webhooks did not arrive, but the latest did."
        return warning(detail, "The sweep has GitHub send them again, for up to three days.")
    return ok(f"{counted(len(arrived), 'recent webhook')} arrived. The last: {_described(last)}.")


def _installation(installation: Installation, info: AppInfo, allowed: set[str]) -> Diagnosis:
    account, page = installation.account, installation.url or "the installation's settings on GitHub"
    if account.lower() not in allowed:
        fix = f"To serve {account}, add it to allowed_accounts on the console's /config page."
        return warning(f"{account} is not in allowed_accounts, so its pull requests are refused.", fix)
    if installation.suspended:
        return failed(f"The installation on {account} is suspended.", f"Unsuspend it at {page}")
    events = info.events if installation.events is None else installation.events
    # What the App itself lacks is reported once, for the App.
    unasked = _lacking(info.permissions, info.events)
    if lacks := [each for each in _lacking(installation.permissions, events) if each not in unasked]:
        fix = f"An owner of {account} must accept the App's request at {page}"
        return _by_gravity(lacks, f"{account} has not accepted {', '.join(lacks)}.", fix)
    return ok(account)


def _lacking(permissions: Mapping[str, str], events: Collection[str]) -> list[str]:
    lacks = [f"the permission {permission}" for permission in missing_permissions(permissions)]
    return lacks + [f"the event {event}" for event in missing_events(events)]


def _by_gravity(lacks: list[str], detail: str, fix: str) -> Diagnosis:
    if _MERGE_QUEUE_ONLY.issuperset(lacks):
        return warning(f"{detail} Only merge queues are affected.", fix)
    return failed(detail, fix)


def _remedy(delivery: Delivery) -> str:
    if delivery.status_code == 401:
        return (
            "GitHub signs with another secret than the stack's. Give the App a new webhook secret on GitHub, and store "
            "the same as the value of the stack's WebhookSecret, in Secrets Manager."
        )
    if delivery.status_code and delivery.status_code >= 500:
        return "The webhook function is failing: look in the stack's log group. The sweep has lost ones sent again."
    return "The request did not reach the webhook function. Check the App's webhook URL, and any firewall between."


def _described(delivery: Delivery) -> str:
    return f"{delivery.event}, {delivery.delivered_at:%Y-%m-%d %H:%M} UTC"


def _settings(info: AppInfo) -> str:
    return f"in the App's settings (linked from {info.url})"
