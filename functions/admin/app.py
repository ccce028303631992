"""The admin console: the page for anyone, and its API for those whom Cognito has signed in."""

import os
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from sakura.admin.page import SignIn, serve_page


def handler(request: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    if not request["path"].startswith("/admin/api/"):
        return serve_page(request["path"], _sign_in)
    # A browser asks for several files at once, and each may start a new process, which needs none of this.
    from sakura.admin.api import serve_api
    from sakura.hosts.lambdas import cloud

    return serve_api(request, context, cloud, _sign_in)


def _sign_in() -> SignIn:
    from sakura.aws.clients import client

    parameter = client("ssm").get_parameter(Name=os.environ["SIGN_IN_PARAMETER"])
    return SignIn.from_json(parameter["Parameter"]["Value"])
