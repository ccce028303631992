"""The console's API: who may use which routes, and what each failure is in HTTP."""

import asyncio
import json
from collections.abc import Callable
from functools import cache
from http import HTTPStatus
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayRestResolver, Response
from aws_lambda_powertools.event_handler.openapi.exceptions import RequestValidationError
from aws_lambda_powertools.event_handler.openapi.models import HTTPBearer, Server
from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEvent
from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic_core import to_json

from sakura.admin import accounts, audit, files, jobs, memory, runs, settings, statistics, transcripts
from sakura.admin.page import HEADERS, SignIn, answer
from sakura.admin.request import AdminRequest, User
from sakura.aws.telemetry import about
from sakura.errors import Conflict, InputError, Later, NotFound, SakuraError
from sakura.hosts.cloud import Cloud
from sakura.storage.deployment import ADMINS
from sakura.text.translation import Speaker

FOR_EVERYONE = (runs, statistics)
FOR_ADMINS = (transcripts, jobs, memory, files, settings, accounts, audit)
SECONDS = 27
"""Just under the time after which API Gateway would answer in our place, and say less."""

_STATUSES = {
    InputError: HTTPStatus.UNPROCESSABLE_ENTITY,
    NotFound: HTTPStatus.NOT_FOUND,
    Conflict: HTTPStatus.CONFLICT,
    Later: HTTPStatus.SERVICE_UNAVAILABLE,
    SakuraError: HTTPStatus.BAD_GATEWAY,
}


def serve_api(
    request: dict[str, Any], context: LambdaContext, cloud: Cloud, sign_in: Callable[[], SignIn]
) -> dict[str, Any]:
    event = APIGatewayProxyEvent(request)
    say = Speaker("zh-CN" if event.headers.get("accept-language", "").lower().startswith("zh") else "en")
    user = User.of(event.request_context.authorizer.claims)
    if user is None:
        return _refusal(HTTPStatus.UNAUTHORIZED, say("Sign in, and send the ID token."))
    api = _api(admin=user.admin)
    api.context.update(admin=AdminRequest(user, cloud, say), sign_in=sign_in)
    with about(event.request_context.request_id, step="admin"):
        try:
            response = asyncio.run(asyncio.wait_for(api.resolve_async(request, context), SECONDS))
        except TimeoutError:
            return _refusal(HTTPStatus.GATEWAY_TIMEOUT, say("This took too long. Try again in a moment."))
    return response | {"headers": HEADERS}


@cache
def _api(*, admin: bool) -> APIGatewayRestResolver:
    """Build the API. Only an admin's has the admins' routes, so none can be left open, or say what exists."""
    api = APIGatewayRestResolver(enable_validation=True, strip_prefixes=["/admin"], serializer=_as_json)
    for module in (*FOR_EVERYONE, *FOR_ADMINS) if admin else FOR_EVERYONE:
        api.include_router(module.router, prefix="/api")
    api.exception_handler(SakuraError)(_failed)
    api.exception_handler(files.Overtaken)(_overtaken)
    api.exception_handler(RequestValidationError)(_malformed)

    @api.not_found
    def no_route(_: Exception) -> Response[object]:
        say = api.context["admin"].say
        if admin:
            return _problem(HTTPStatus.NOT_FOUND, say("There is no such route. See openapi.json."))
        return _problem(HTTPStatus.FORBIDDEN, say("Only the {group} group may do this.", group=ADMINS))

    @api.get("/api/openapi.json", summary="This document: the routes that are open to you")
    def openapi() -> dict[str, Any]:
        document: dict[str, Any] = json.loads(
            api.get_openapi_json_schema(
                title="Sakura Reviewer's admin API",
                description="An answer that is no success has a `message` for people.",
                servers=[Server(url=api.context["sign_in"]().admin_url)],
                security_schemes={"cognito": HTTPBearer(bearerFormat="A Cognito ID token")},
                security=[{"cognito": []}],
            )
        )
        return document

    return api


def _failed(error: SakuraError) -> Response[object]:
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return _problem(status, str(error))


def _overtaken(error: files.Overtaken) -> Response[object]:
    return _problem(HTTPStatus.CONFLICT, str(error), current=error.current, diff=error.diff)


def _malformed(error: RequestValidationError) -> Response[object]:
    """Answer a bad request with each field and its fault, but not its value, which may be a key."""
    detail = [{name: fault[name] for name in ("loc", "type", "msg")} for fault in error.errors()[:10]]
    message = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in detail)
    return _problem(HTTPStatus.UNPROCESSABLE_ENTITY, message, detail=detail)


def _problem(status: HTTPStatus, message: str, **more: object) -> Response[object]:
    return Response(status.value, "application/json", {"message": message.encode(errors="replace").decode(), **more})


def _refusal(status: HTTPStatus, message: str) -> dict[str, Any]:
    return answer(status, "application/json", _as_json({"message": message}))


def _as_json(value: object) -> str:
    return to_json(value).decode()
