"""Invites the console's admins. Nobody can sign up unasked."""

import re
from contextlib import suppress

from botocore.exceptions import ClientError

from sakura.aws.clients import client
from sakura.errors import InputError
from sakura.setup.dialogue import Dialogue
from sakura.setup.stack import Stack
from sakura.storage.audit import SETUP, AuditLog
from sakura.storage.deployment import ADMINS

_INVITATION = (
    'You are invited to the console of Sakura Reviewer: <a href="{url}">{url}</a><br><br>'
    "Sign in as {{username}}, with the temporary password {{####}}"
)


async def ensure_admin(stack: Stack, email: str | None, dialogue: Dialogue) -> list[str]:
    """Invite an admin if one is named or there is none, and return every admin's address."""
    if not email and not (present := admins(stack)):
        email = dialogue.ask("The first admin's email address (empty for none yet)", check=read_email)
    if email:
        async with AuditLog(stack.cloud.deployment.store(), SETUP).recording("admin.invite", email):
            _invite(stack, email, dialogue)
        return admins(stack)
    if present:
        dialogue.done(f"Admins: {', '.join(present)}. --admin EMAIL invites another.")
    else:
        dialogue.warn("nobody can sign in to the console yet; run `sakura setup --admin EMAIL`")
    return present


def admins(stack: Stack) -> list[str]:
    listing = client("cognito-idp").get_paginator("list_users_in_group")
    return sorted(
        attribute["Value"]
        for page in listing.paginate(UserPoolId=stack.outputs["UserPoolId"], GroupName=ADMINS)
        for user in page["Users"]
        for attribute in user["Attributes"]
        if attribute["Name"] == "email"
    )


def read_email(text: str) -> str:
    email = text.strip().lower()
    if email and not re.fullmatch(r"[^@\s]+@[^@\s]+\.[^@\s]+", email):
        raise InputError(f"{text!r} is not an email address")
    return email


def link_invitations(stack: Stack) -> None:
    """Put the console's address in the pool's invitation. The template cannot, since the API depends on the pool."""
    cognito, pool_id = client("cognito-idp"), stack.outputs["UserPoolId"]
    pool = cognito.describe_user_pool(UserPoolId=pool_id)["UserPool"]
    invitation = pool["AdminCreateUserConfig"].setdefault("InviteMessageTemplate", {})
    if stack.admin_url not in invitation.get("EmailMessage", ""):
        invitation["EmailMessage"] = _INVITATION.format(url=stack.admin_url)
        # Cognito still reports this field, but refuses it beside the password policy that replaced it.
        pool["AdminCreateUserConfig"].pop("UnusedAccountValidityDays", None)
        # An update resets every setting that it leaves out.
        settings = cognito.meta.service_model.operation_model("UpdateUserPool").input_shape.members
        cognito.update_user_pool(UserPoolId=pool_id, **{name: pool[name] for name in settings if pool.get(name)})


def _invite(stack: Stack, email: str, dialogue: Dialogue) -> None:
    cognito, user = client("cognito-idp"), {"UserPoolId": stack.outputs["UserPoolId"], "Username": email}
    try:
        link_invitations(stack)
    except ClientError as error:
        dialogue.warn(f"the invitation will not link to the console, so pass its address on yourself ({error})")
    status = None
    with suppress(cognito.exceptions.UserNotFoundException):
        status = cognito.admin_get_user(**user)["UserStatus"]
    if status is None:
        # An address that is not marked as verified cannot reset its password.
        attributes = [{"Name": "email", "Value": email}, {"Name": "email_verified", "Value": "true"}]
        cognito.admin_create_user(**user, UserAttributes=attributes, DesiredDeliveryMediums=["EMAIL"])
    elif status == "FORCE_CHANGE_PASSWORD":  # they never signed in, and the first password may have expired
        cognito.admin_create_user(**user, MessageAction="RESEND", DesiredDeliveryMediums=["EMAIL"])
    cognito.admin_add_user_to_group(**user, GroupName=ADMINS)
    mailed = " A temporary password is on its way by email." if status in (None, "FORCE_CHANGE_PASSWORD") else ""
    dialogue.done(f"{email} is in {ADMINS}.{mailed}")
