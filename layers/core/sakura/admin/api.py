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

from sakura.admin import accounts, audit, files, jobs, memory, runs, sessions, settings, statistics, transcripts
from sakura.admin.page import HEADERS, SignIn, answer
from sakura.admin.request import AdminRequest, User
from sakura.admin.wording import reworded
from sakura.aws.telemetry import about
from sakura.aws.users import CognitoFailed
from sakura.errors import Conflict, InputError, Later, NotFound, SakuraError
from sakura.hosts.cloud import Cloud
from sakura.storage.deployment import ADMINS
from sakura.text.translation import Speaker

FOR_EVERYONE = (runs, statistics, sessions)
FOR_ADMINS = (transcripts, jobs, memory, files, settings, accounts, audit)
SECONDS = 27
"""Just under the time after which API Gateway would answer in our place, and say less."""

_STATUSES = {
    InputError: HTTPStatus.UNPROCESSABLE_ENTITY,
    NotFound: HTTPStatus.NOT_FOUND,
    Conflict: HTTPStatus.CONFLICT,
    files.Overtaken: HTTPStatus.CONFLICT,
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

    async def resolve() -> dict[str, Any]:
        try:
            current = await sessions.as_of_now(user, cloud)
        except CognitoFailed as error:
            message = say("Your sign-in could not be checked, so nothing was done: {why}", why=error)
            return _refusal(HTTPStatus.SERVICE_UNAVAILABLE, message)
        if current is None:
            return _refusal(HTTPStatus.UNAUTHORIZED, say("This session has ended. Sign in again."))
        api = _api(admin=current.admin)
        api.context.update(admin=AdminRequest(current, cloud, say), sign_in=sign_in)
        return await api.resolve_async(request, context) | {"headers": HEADERS}

    with about(event.request_context.request_id, step="admin"):
        try:
            return asyncio.run(asyncio.wait_for(resolve(), SECONDS))
        except TimeoutError:
            return _refusal(HTTPStatus.GATEWAY_TIMEOUT, say("This took too long. Try again in a moment."))


@cache
def _api(*, admin: bool) -> APIGatewayRestResolver:
    """Build the API. Only an admin's has the admins' routes, so none can be left open, or say what exists."""
    api = APIGatewayRestResolver(enable_validation=True, strip_prefixes=["/admin"], serializer=_as_json)
    for module in (*FOR_EVERYONE, *FOR_ADMINS) if admin else FOR_EVERYONE:
        api.include_router(module.router, prefix="/api")
    api.exception_handler(SakuraError)(lambda error: _failed(error, api.context["admin"].say))
    api.exception_handler(RequestValidationError)(lambda error: _malformed(error, api.context["admin"].say))

    @api.not_found
    def no_route(_: Exception) -> Response[object]:
        say = api.context["admin"].say
        if admin:
            return _problem(
                HTTPStatus.NOT_FOUND, say("There is nothing at this address. Check the link, or the name in it.")
            )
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


def _failed(error: SakuraError, say: Speaker) -> Response[object]:
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    message = reworded(str(error), say)
    if isinstance(error, files.Overtaken):
        return _problem(status, message, path=error.path, current=error.current, diff=error.diff)
    if isinstance(error, settings.WrongSettings):
        return _problem(status, message, fields=error.fields)
    return _problem(status, message)


def _malformed(error: RequestValidationError, say: Speaker) -> Response[object]:
    """Answer a bad request with each field and its fault, but not its value, which may be a key."""
    detail = [{name: fault[name] for name in ("loc", "type", "msg")} for fault in error.errors()[:10]]
    message = " ".join(_in_words(fault["type"], str(fault["loc"][-1]), say) for fault in detail)
    return _problem(HTTPStatus.UNPROCESSABLE_ENTITY, message, detail=detail)


def _in_words(fault: str, field: str, say: Speaker) -> str:
    if fault == "json_invalid":
        return say("The request is not JSON.")
    if fault == "missing" or fault.endswith("too_short"):
        return say("Something is needed for “{field}”.", field=field)
    if fault.endswith("too_long"):
        return say("What was given for “{field}” is too long.", field=field)
    return say("What was given for “{field}” cannot be used.", field=field)


def _problem(status: HTTPStatus, message: str, **more: object) -> Response[object]:
    return Response(status.value, "application/json", {"message": message.encode(errors="replace").decode(), **more})


def _refusal(status: HTTPStatus, message: str) -> dict[str, Any]:
    return answer(status, "application/json", _as_json({"message": message}))


def _as_json(value: object) -> str:
    return to_json(value).decode()
