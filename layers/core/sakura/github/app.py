"""The GitHub App itself: what it may do, where it is installed, and the webhooks that were sent to it."""

from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from pydantic import Field, SecretStr

from sakura.errors import InputError, NotFound
from sakura.github.auth import AppAuth
from sakura.github.client import Client
from sakura.ports import Json
from sakura.records import Record


class AppInfo(Record):
    id: int
    slug: str
    owner: str
    url: str = ""
    permissions: dict[str, str] = Field(default_factory=dict)
    events: tuple[str, ...] = ()


class CreatedApp(AppInfo):
    private_key: SecretStr
    webhook_secret: SecretStr


class Installation(Record):
    id: int
    account: str
    permissions: dict[str, str] = Field(default_factory=dict)
    """Those that the account has accepted, which may be fewer than the App asks for."""
    events: tuple[str, ...] | None = None
    """Likewise. None if GitHub does not list them."""
    suspended: bool = False
    url: str = ""
    """The page where its owner accepts new permissions."""


class Delivery(Record):
    """One attempt to send a webhook. All attempts at the same webhook share a `guid`."""

    id: int
    guid: str
    delivered_at: datetime
    status_code: int | None = None
    status: str = ""
    event: str = ""
    action: str | None = None
    redelivery: bool = False

    @property
    def arrived(self) -> bool:
        return 200 <= (self.status_code or 0) < 300


@dataclass(frozen=True)
class App:
    client: Client
    """Signed in with AppAuth. `convert_manifest` needs no credentials."""

    async def info(self) -> AppInfo:
        return AppInfo(**_described(await self.client.get("/app")))

    async def webhook_url(self) -> str:
        return str((await self.client.get("/app/hook/config")).get("url") or "")

    async def deliveries(self, since: datetime | None = None, limit: int = 10_000) -> list[Delivery]:
        """The App's webhook deliveries, newest first."""
        found: list[Delivery] = []
        async for page in self.client.pages("/app/hook/deliveries"):
            recent = [each for each in map(Delivery.model_validate, page) if not since or each.delivered_at >= since]
            found += recent
            if len(recent) < len(page) or len(found) >= limit:
                break
        return found[:limit]

    async def redeliver(self, delivery: int) -> None:
        await self.client.write("POST", f"/app/hook/deliveries/{delivery}/attempts")

    async def installations(self) -> list[Installation]:
        return list(map(_installation, await self.client.get_all("/app/installations")))

    async def repositories(self, installation: int) -> list[str]:
        """The installation's repositories, as `owner/repo`."""
        if not isinstance(app := self.client.credentials, AppAuth):
            raise InputError("only the App itself can list an installation's repositories")
        pages = self.client.using(app.installation(installation)).pages(
            "/installation/repositories", key="repositories"
        )
        return [repository["full_name"] async for page in pages for repository in page]

    async def convert_manifest(self, code: str) -> CreatedApp:
        """Exchange the manifest flow's code for the new App and its secrets."""
        try:
            app = await self.client.create(f"/app-manifests/{quote(code, safe='')}/conversions")
        except NotFound:
            raise NotFound("GitHub does not know this code, which works once and for an hour: start again") from None
        return CreatedApp(**_described(app), private_key=app["pem"], webhook_secret=app.get("webhook_secret") or "")


def _described(app: Json) -> Json:
    return {
        "id": app["id"],
        "slug": app.get("slug") or "",
        "owner": _name(app.get("owner")),
        "url": app.get("html_url") or "",
        "permissions": app.get("permissions") or {},
        "events": app.get("events") or (),
    }


def _installation(installation: Json) -> Installation:
    return Installation(
        id=installation["id"],
        account=_name(installation.get("account")),
        permissions=installation.get("permissions") or {},
        events=installation.get("events"),
        suspended=bool(installation.get("suspended_at")),
        url=installation.get("html_url") or "",
    )


def _name(account: Json | None) -> str:
    """An account's name. An enterprise has a slug where users and organisations have a login."""
    return str(account.get("login") or account.get("slug") or "") if account else ""
