"""Whether a sign-in still holds, and its end.

API Gateway checks only a token's signature and expiry. So each request also asks whether its session was signed out,
and what the user pool now says of its user.
"""

import asyncio
from dataclasses import replace

from pydantic import Field, SecretStr

from sakura.admin.request import CurrentRequest, Form, User, new_router
from sakura.aws.users import CognitoFailed
from sakura.hosts.cloud import Cloud
from sakura.records import Record, Stored
from sakura.storage.deployment import ADMINS
from sakura.storage.store import DAY

SIGNED_OUT = "signed-out"
"""The scope of the sessions that have ended. Only the console's function needs it."""
KEEP_SECONDS = 31 * DAY
"""Longer than any release has let a refresh token live, in case Cognito did not revoke it."""

router = new_router()


class SignOutForm(Form):
    refresh_token: SecretStr = Field(max_length=8192)


class EndedSession(Record):
    revoked: bool
    """Whether Cognito confirmed it. The API refuses the session's tokens either way."""


async def as_of_now(user: User, cloud: Cloud) -> User | None:
    """Return the user with the rights that they still have, or None if they have none. Raises CognitoFailed."""
    ended, groups = await asyncio.gather(
        cloud.deployment.store(SIGNED_OUT).get(user.session, Stored), cloud.users.groups_of(user.username)
    )
    return None if ended or groups is None else replace(user, admin=user.admin and ADMINS in groups)


@router.post("/sign-out", summary="End this session: each of its tokens is refused from now on")
async def sign_out(request: CurrentRequest, form: SignOutForm) -> EndedSession:
    await request.deployment.store(SIGNED_OUT).put(request.user.session, Stored(), keep_seconds=KEEP_SECONDS)
    try:
        await request.cloud.users.revoke(form.refresh_token.get_secret_value(), request.user.client)
    except CognitoFailed:
        return EndedSession(revoked=False)
    return EndedSession(revoked=True)
