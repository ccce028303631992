"""Who is asking, and what a route may reach on their behalf."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

from aws_lambda_powertools.event_handler import Depends, Request
from aws_lambda_powertools.event_handler.api_gateway import Router
from pydantic import ConfigDict

from sakura.errors import NotFound
from sakura.hosts.cloud import Cloud
from sakura.records import Record
from sakura.storage.audit import AuditLog
from sakura.storage.deployment import ADMINS, Deployment, Installed
from sakura.text.lines import shorten
from sakura.text.translation import Speaker

new_router: Callable[[], Router] = Router
"""Its own constructor has no types."""


class Form(Record):
    """A request's body. A misspelt field is refused, since ignoring it would look like success."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


@dataclass(frozen=True)
class User:
    name: str
    admin: bool
    username: str
    """The user pool's name for them."""
    session: str
    """The same in every token that comes from one sign-in."""
    client: str
    """The app client that they signed in through."""

    @classmethod
    def of(cls, claims: Mapping[str, Any]) -> Self | None:
        """Read the user from the claims that API Gateway has verified. Only an ID token says who someone is."""
        if claims.get("token_use") != "id":
            return None
        # A list arrives as one string: `a,b` or `[a b]`.
        groups = re.split(r"[\[\]\s,]+", str(claims.get("cognito:groups", "")))
        username = claims.get("cognito:username") or claims.get("sub") or claims["email"]
        return cls(
            name=claims.get("email") or username,
            admin=ADMINS in groups,
            username=username,
            # Only a client with token revocation switched on gives `origin_jti`.
            session=claims.get("origin_jti") or f"{username}/{claims.get('auth_time')}",
            client=claims.get("aud", ""),
        )


@dataclass(frozen=True)
class AdminRequest:
    user: User
    cloud: Cloud
    say: Speaker
    """In the language of the page."""

    @property
    def deployment(self) -> Deployment:
        return self.cloud.deployment

    @property
    def audit(self) -> AuditLog:
        return AuditLog(self.deployment.store(), self.user.name)

    async def repositories(self) -> list[Installed]:
        return [repository for repository in await self.deployment.repositories() if not repository.erasing]

    async def repository(self, *parts: str) -> Installed:
        """Find an installed repository by name. Every name in a request passes here before it names a store."""
        say, name = self.say, "/".join(parts).lower()
        installed = await self.deployment.repository(name) if re.fullmatch(r"[\w./-]{1,200}", name) else None
        if installed is None or installed.erasing:
            raise NotFound(say("The App is not installed on {name}.", name=shorten(name, 80)))
        return installed


def _current_request(request: Request) -> AdminRequest:
    current: AdminRequest = request.context["admin"]
    return current


CurrentRequest = Annotated[AdminRequest, Depends(_current_request)]
