"""Points the console's sign-in at the emulator, and makes its first admin."""

import json
import secrets
from collections.abc import Mapping

from sakura.aws.clients import client

ADMIN = "admin@example.com"


def open_console(outputs: Mapping[str, str], emulator_url: str, admin_url: str) -> dict[str, str]:
    """The template names AWS's own hosts and allows no sign-in by password alone. That is changed here, not there."""
    cognito = client("cognito-idp")
    pool, client_id = outputs["UserPoolId"], outputs["UserPoolClientId"]
    deployed = cognito.describe_user_pool_client(UserPoolId=pool, ClientId=client_id)["UserPoolClient"]
    cognito.update_user_pool_client(
        UserPoolId=pool,
        ClientId=client_id,
        CallbackURLs=[admin_url],
        LogoutURLs=[admin_url],
        ExplicitAuthFlows=[*deployed["ExplicitAuthFlows"], "ALLOW_USER_PASSWORD_AUTH"],
        IdTokenValidity=24,  # `admin_token` is printed once
        RefreshTokenValidity=24,
        TokenValidityUnits={"IdToken": "hours", "AccessToken": "minutes", "RefreshToken": "hours"},
        **{name: value for name, value in deployed.items() if name.startswith(("AllowedOAuth", "Supported"))},
    )
    sign_in = {"client_id": client_id, "cognito_url": emulator_url, "admin_url": admin_url}
    client("ssm").put_parameter(
        Name=outputs["SignInParameter"], Type="String", Value=json.dumps(sign_in), Overwrite=True
    )

    user, password = {"UserPoolId": pool, "Username": ADMIN}, f"Local-1-{secrets.token_hex(8)}"
    cognito.admin_create_user(**user, MessageAction="SUPPRESS", UserAttributes=[{"Name": "email", "Value": ADMIN}])
    cognito.admin_set_user_password(**user, Password=password, Permanent=True)
    cognito.admin_add_user_to_group(**user, GroupName="super-admin")
    signed_in = cognito.initiate_auth(
        ClientId=client_id, AuthFlow="USER_PASSWORD_AUTH", AuthParameters={"USERNAME": ADMIN, "PASSWORD": password}
    )
    token = signed_in["AuthenticationResult"]["IdToken"]
    return {"admin_url": admin_url, "admin_user": ADMIN, "admin_password": password, "admin_token": token}
