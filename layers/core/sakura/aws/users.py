"""The console's users, as their Cognito user pool has them now."""

import asyncio
from dataclasses import dataclass
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from sakura.errors import SakuraError


class CognitoFailed(SakuraError):
    """Cognito refused a request, or could not be reached."""


@dataclass(frozen=True)
class UserPool:
    id: str
    cognito: Any
    """A boto3 client of `cognito-idp`."""

    async def groups_of(self, username: str) -> set[str] | None:
        """Return a user's groups, or None if the user is disabled or deleted."""
        user = {"UserPoolId": self.id, "Username": username}

        def groups() -> set[str]:
            pages = self.cognito.get_paginator("admin_list_groups_for_user").paginate(**user)
            return {group["GroupName"] for page in pages for group in page["Groups"]}

        try:
            found, names = await asyncio.gather(
                asyncio.to_thread(self.cognito.admin_get_user, **user), asyncio.to_thread(groups)
            )
        except self.cognito.exceptions.UserNotFoundException:
            return None
        except (BotoCoreError, ClientError) as error:
            raise CognitoFailed(str(error)) from error
        return names if found["Enabled"] else None

    async def revoke(self, refresh_token: str, client_id: str) -> None:
        """End a session at Cognito, so that it gives no more tokens for it."""
        try:
            await asyncio.to_thread(self.cognito.revoke_token, Token=refresh_token, ClientId=client_id)
        except (BotoCoreError, ClientError) as error:
            raise CognitoFailed(str(error)) from error
