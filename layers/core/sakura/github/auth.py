"""Signing in: with a token, as the App, or as one of the App's installations."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from sakura.errors import Denied, InputError, Refused
from sakura.github.client import Client
from sakura.github.waiting import KeyedLocks
from sakura.ports import Json

type Permissions = Mapping[str, str]
"""Levels by name, such as `{"contents": "read"}`."""

RENEW_EARLY_SECONDS = 300

_issued: dict[tuple[object, ...], tuple[str, float]] = {}
"""Installation tokens with their expiry. They outlive a client, so that a warm Lambda need not sign in again."""


class Token:
    """A personal access token, or the one that GitHub Actions provides."""

    def __init__(self, token: str) -> None:
        self._token = token.strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise InputError("GITHUB_TOKEN is empty, or holds spaces or other characters that no token has")

    async def token(self, client: Client) -> str:
        return self._token

    def discard(self, client: Client, token: str) -> bool:
        return False


class AppAuth:
    """The App itself, which may list its deliveries and installations but not read a repository."""

    def __init__(self, app_id: int | str, private_key: str) -> None:
        self.app_id = str(app_id).strip()
        # Keys pasted into JSON or a shell often arrive with their line breaks spelt out.
        self._private_key = private_key.replace("\\n", "\n").strip()

    def installation(
        self, installation: int, repository: str | None = None, permissions: Permissions | None = None
    ) -> "InstallationAuth":
        """Credentials for an installation. `owner/repo` and `permissions` narrow what the token opens and may do."""
        return InstallationAuth(self, installation, repository, permissions or {})

    async def token(self, client: Client) -> str:
        import jwt

        now = int(time.time())
        # GitHub's clock may differ from ours in either direction.
        claims = {"iat": now - 60, "exp": now + 540, "iss": self.app_id}
        try:
            return jwt.encode(claims, self._private_key, algorithm="RS256")
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            raise InputError("the GitHub App's private key is not the PEM file that GitHub issued") from None

    def discard(self, client: Client, token: str) -> bool:
        return False


@dataclass(frozen=True)
class InstallationAuth:
    app: AppAuth
    installation: int
    repository: str | None
    permissions: Permissions
    """Empty: all that the installation has."""
    _locks: KeyedLocks = field(default_factory=KeyedLocks)

    async def token(self, client: Client) -> str:
        key = self._key(client)
        async with self._locks.on("token"):
            if key not in _issued or _issued[key][1] - time.time() < RENEW_EARLY_SECONDS:
                _issued[key] = await self._issue(client)
            return _issued[key][0]

    def discard(self, client: Client, token: str) -> bool:
        key = self._key(client)
        if key in _issued and _issued[key][0] == token:
            del _issued[key]
        return True

    def _key(self, client: Client) -> tuple[object, ...]:
        return client.api_url, self.app.app_id, self.installation, self.repository, *sorted(self.permissions.items())

    async def _issue(self, client: Client) -> tuple[str, float]:
        try:
            issued = await self._ask(client.using(self.app))
        except Refused as refusal:
            raise Denied(f"the App is not installed on {self.repository}: {refusal}") from None
        expires = issued.get("expires_at")
        return issued["token"], datetime.fromisoformat(expires).timestamp() if expires else time.time() + 3600

    async def _ask(self, app: Client) -> Json:
        path = f"/app/installations/{self.installation}"
        scope: Json = {"repositories": [self.repository.partition("/")[2]]} if self.repository else {}
        if self.permissions:
            with suppress(Refused):
                return dict(await app.write("POST", f"{path}/access_tokens", scope | {"permissions": self.permissions}))
            # GitHub refuses the whole token for one permission that was not accepted, which a step may do without.
            granted = (await app.get(path))["permissions"]
            scope["permissions"] = {
                name: "read" if granted[name] == "read" else level
                for name, level in self.permissions.items()
                if name in granted
            }
        return dict(await app.write("POST", f"{path}/access_tokens", scope))
