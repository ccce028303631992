"""What a deployment keeps about itself: its settings, its secrets, and the repositories that it has heard from."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from pydantic import ConfigDict, Field, SecretStr

from sakura.errors import Conflict, InputError
from sakura.ports.storage import Blobs, State
from sakura.records import Stored, now
from sakura.settings import Account
from sakura.storage.store import DEPLOYMENT, Store

ADMINS = "super-admin"
"""The group of the user pool that may change things."""
APP_OWNER = "app-owner"
"""The key under which GitHub's word on who owns the App is kept for a while."""


class Secret(Protocol):
    async def read(self) -> str: ...

    async def write(self, text: str) -> None: ...


class StoredSettings(Stored):
    values: dict[str, Any] = Field(default_factory=dict)
    """Only what differs from the defaults, nested or dotted."""
    revision: int = 0


class Installed(Stored):
    """A repository that the App is installed on."""

    name: str
    """`owner/repo` in lower case."""
    installation: int
    allowed: bool = True
    """Whether `allowed_accounts` held its owner when it was last heard from."""
    erasing: bool = False
    """The App has left it, and its data is being deleted."""
    seen_at: datetime = Field(default_factory=now)


class AppCredentials(Stored):
    model_config = ConfigDict(hide_input_in_errors=True)

    app_id: str = ""
    private_key: SecretStr = SecretStr("")


class Accounts(Stored):
    model_config = ConfigDict(hide_input_in_errors=True)

    accounts: dict[str, Account] = Field(default_factory=dict)


class NotSetUp(InputError):
    """The stack is deployed, but has no GitHub App yet."""


@dataclass(frozen=True)
class Deployment:
    """A deployment's settings and secrets. They are read anew each time, so a change applies to the next run."""

    state: State
    blobs: Blobs
    app_secret: Secret
    models_secret: Secret | None
    """None in a function that calls no model, and so may not read the keys."""

    def store(self, scope: str = DEPLOYMENT) -> Store:
        return Store(scope, self.state, self.blobs)

    async def settings(self) -> StoredSettings:
        return await self.store().get("settings", StoredSettings) or StoredSettings()

    async def save_settings(self, values: Mapping[str, Any], *, over: int) -> StoredSettings:
        """Replace the settings, or raise Conflict if they are no longer at revision `over`."""

        def replace(old: StoredSettings | None) -> StoredSettings:
            if (old.revision if old else 0) != over:
                raise Conflict("someone else changed the settings meanwhile; load them again")
            return StoredSettings(values=dict(values), revision=over + 1)

        return await self.store().update("settings", StoredSettings, replace)

    async def app(self) -> AppCredentials:
        credentials = AppCredentials.model_validate_json(await self.app_secret.read())
        if not credentials.app_id:
            raise NotSetUp("this deployment has no GitHub App yet; run `sakura setup`")
        return credentials

    async def save_app(self, app_id: int | str, private_key: str) -> None:
        await self.app_secret.write(_in_clear(AppCredentials(app_id=str(app_id), private_key=SecretStr(private_key))))
        await self.store().delete(APP_OWNER)

    async def accounts(self) -> dict[str, Account]:
        """The model endpoints by name. A model uses `default` unless its settings name another."""
        if self.models_secret is None:
            return {}
        return Accounts.model_validate_json(await self.models_secret.read()).accounts

    async def save_accounts(self, accounts: Mapping[str, Account]) -> None:
        if self.models_secret is None:
            raise InputError("this function may not change the model accounts")
        await self.models_secret.write(_in_clear(Accounts(accounts=dict(accounts))))

    async def repository(self, name: str) -> Installed | None:
        return await self.store().get(f"repository/{name}", Installed)

    async def repositories(self) -> list[Installed]:
        """The installed repositories, in the order of their names."""
        return list((await self.store().scan("repository/", Installed)).values())

    async def register(self, repository: Installed) -> None:
        """Store a repository. A late event cannot bring an earlier installation back: GitHub's ids only grow."""
        await self.store().update(
            f"repository/{repository.name}",
            Installed,
            lambda known: known if known and known.installation > repository.installation else repository,
        )

    async def unregister(self, name: str) -> None:
        await self.store().delete(f"repository/{name}")


def served_accounts(named: Iterable[str]) -> set[str]:
    """Logins as people type them in `allowed_accounts`, in the spelling that is compared."""
    return {account.lower().lstrip("@") for account in named}


def _in_clear(record: Stored) -> str:
    return json.dumps(record.model_dump(), default=SecretStr.get_secret_value)
