"""Routes for the App itself: installations, tokens, deliveries and the manifest flow."""

import json
import threading
import time
from urllib.parse import parse_qs, urlencode

from tests.fakes.github import shapes
from tests.fakes.github.access import Caller
from tests.fakes.github.common import WEB, found, refusal, timestamp
from tests.fakes.github.routes import AS_APP, OPEN, route
from tests.fakes.server import Response


@route("GET /app", AS_APP)
def app(call):
    github = call.github
    return {
        "id": github.app_id,
        "slug": github.slug,
        "owner": shapes.user(github.owner),
        "html_url": f"{WEB}/apps/{github.slug}",
        "permissions": github.permissions,
        "events": github.events,
    }


def _installation(github, owner):
    installation = found(github.installations.get(owner.lower()))
    return {"id": installation, "account": shapes.user(owner), "permissions": github.permissions, "suspended_at": None}


@route("GET /app/installations", AS_APP)
def installations(call):
    return call.page(list(call.github.installations), lambda owner: _installation(call.github, owner))


@route("GET /app/installations/{ident}", AS_APP)
def installation(call, ident):
    owners = {number: owner for owner, number in call.github.installations.items()}
    return _installation(call.github, found(owners.get(int(ident))))


@route("POST /app/installations/{ident}/access_tokens", AS_APP)
def access_token(call, ident):
    github, names = call.github, call.fields().get("repositories")
    owner = installation(call, ident)["account"]["login"]
    if any(f"{owner}/{name}".lower() not in github.repos for name in names or ()):
        raise refusal(422, "There is at least one repository that does not exist or is not accessible")
    asked, granted = call.fields().get("permissions") or github.permissions, Caller(github.bot, github.permissions)
    if not all(granted.may(f"{name}={level}") for name, level in asked.items()):
        raise refusal(422, "The permissions requested are not granted to this installation.")
    caller = Caller(github.bot, {"metadata": "read"} | asked, int(ident), names, time.time() + github.token_seconds)
    return Response(201, {"token": github.issue_token(caller), "expires_at": timestamp(caller.expires)})


@route("GET /installation/repositories")
def repositories(call):
    repos = [repo for repo in call.github.repos.values() if call.caller.sees(repo)]
    return call.page(repos, shapes.repository, key="repositories")


@route("GET /app/hook/config", AS_APP)
def hook(call):
    return {"url": call.github.webhook_url, "content_type": "json", "secret": "********"}


@route("GET /app/hook/deliveries", AS_APP)
def deliveries(call):
    return call.page(call.github.deliveries[::-1], cursor=True)


@route("POST /app/hook/deliveries/{ident}/attempts", AS_APP)
def redeliver(call, ident):
    guid = found(next((each["guid"] for each in call.github.deliveries if each["id"] == int(ident)), None))
    webhook = next(webhook for webhook in call.github.webhooks if webhook.guid == guid)
    call.github.senders.append(sender := threading.Thread(target=webhook.send, kwargs={"redelivery": True}))
    sender.start()
    return Response(202, {})


@route("POST (?:/organizations/{owner})?/settings/apps/new", OPEN)
def register(call, owner):
    """The page that a browser posts the manifest to. Here, the person confirms at once."""
    form = parse_qs(call.request.body.decode())
    manifest = json.loads(found(form.get("manifest"))[0])
    back = {"code": call.github.register_app(manifest, owner)}
    back |= {"state": state} if (state := call.query.get("state") or form.get("state", [""])[0]) else {}
    return Response(302, headers={"Location": f"{manifest['redirect_url']}?{urlencode(back)}"})


@route("POST /app-manifests/{code}/conversions", OPEN)
def convert(call, code):
    github = call.github
    manifest, owner = found(github.manifests.pop(code, None))
    github.owner, github.webhook_url = owner or github.owner, manifest["hook_attributes"]["url"]
    github.permissions = {"metadata": "read"} | manifest.get("default_permissions", {})
    github.events = manifest.get("default_events", [])
    return Response(201, app(call) | {"pem": github.private_key, "webhook_secret": github.webhook_secret})
