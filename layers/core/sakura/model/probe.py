"""Whether a role's model can be used: one small request, and a sentence on how it went."""

import time
from typing import Literal

from sakura.errors import ModelFailed
from sakura.model.client import Endpoints, Models
from sakura.model.limits import limits, model_for
from sakura.model.messages import Agent, Request, Role
from sakura.records import Record
from sakura.settings import Settings

ProbedRole = Literal[Role, "embedding"]
ATTEMPTS = 3
"""A person is waiting to hear of a failure, so an outage is not sat out."""

_TOOL = {
    "name": "report_ready",
    "description": "Say that you can call tools.",
    "parameters": {"type": "object", "properties": {"ready": {"type": "boolean"}}, "required": ["ready"]},
}
_MAX_OUTPUT = 2048
"""Leaves a reasoning model room to think before it calls."""


class Probe(Record):
    ok: bool
    model: str | None
    message: str
    """What works, or what does not and how to mend it. It never holds a key."""
    seconds: float = 0
    account: str = ""
    """The account that the request went to."""


async def probe(endpoints: Endpoints, settings: Settings, role: ProbedRole, *, seconds: float = 20) -> Probe:
    """Try a role's model within `seconds`. A chat model must answer with a tool call, as reviews need it to."""
    model = settings.embedding_model if role == "embedding" else model_for(settings, role)
    if not model:
        return Probe(ok=False, model=None, message=settings.say("No model is set for this role."))
    hurried = settings.model_copy(update={"ai_api_timeout_seconds": seconds, "ai_api_total_timeout_seconds": seconds})
    started, account, ok = time.monotonic(), "", True
    try:
        account = endpoints.route(settings, model).name
        async with Models(endpoints, hurried, most_attempts=ATTEMPTS) as models:
            message = await (_embeds(models, settings) if role == "embedding" else _calls(models, settings, role))
    except ModelFailed as failure:
        ok, message = False, str(failure)
    return Probe(ok=ok, model=model, message=message, seconds=time.monotonic() - started, account=account)


async def _embeds(models: Models, settings: Settings) -> str:
    say = settings.say
    [vector] = await models.embed(["A test of the connection."])
    return say("It answers with vectors of {count} dimensions.", count=len(vector))


async def _calls(models: Models, settings: Settings, role: Role) -> str:
    say = settings.say
    request = Request(
        agent=Agent("ask" if role == "main" else "summary", role),
        system="This is a test of the connection.",
        prompt=f"Call {_TOOL['name']} now, and write nothing else.",
        tools=(_TOOL,),
        max_output=min(_MAX_OUTPUT, limits(settings, role).max_output),
    )
    answer = await models.complete(request)
    if not any(call.name == _TOOL["name"] for call in answer.calls):
        raise ModelFailed(say("It answers, but called no tool. Switch tool calling on, or choose another model."))
    return say("It answers and calls tools.")
