"""What a run's models were told and what they answered. That holds code and memory, so it is for admins."""

from collections.abc import Iterator
from typing import Annotated, Literal

from aws_lambda_powertools.event_handler.openapi.params import Query

from sakura.admin.request import CurrentRequest, new_router
from sakura.admin.runs import find_run
from sakura.agent.journal import Transcript, transcripts
from sakura.records import Record
from sakura.text.lines import shorten

PAGE = 30
MESSAGE_CHARS = 20_000

Speaking = Literal["instructions", "prompt", "tool", "model"]
router = new_router()


class Message(Record):
    conversation: int
    task: str
    label: str
    by: Speaking
    text: str


class TranscriptPage(Record):
    messages: list[Message]
    later: int | None
    """The `offset` that gives the next page."""


@router.get("/repositories/<owner>/<repo>/runs/<run>/transcript", summary="The messages of a run's conversations")
async def show_transcript(
    request: CurrentRequest, owner: str, repo: str, run: str, offset: Annotated[int, Query(ge=0)] = 0
) -> TranscriptPage:
    job = (await find_run(request, owner, repo, run)).job
    messages = [
        Message(conversation=number, task=kept.task, label=kept.label, by=by, text=shorten(text, MESSAGE_CHARS))
        for number, kept in enumerate(await transcripts(request.deployment.store(job.repository), job.id))
        for by, text in _said(kept)
    ]
    end = offset + PAGE
    return TranscriptPage(messages=messages[offset:end], later=end if messages[end:] else None)


def _said(transcript: Transcript) -> Iterator[tuple[Speaking, str]]:
    yield "instructions", transcript.system
    yield "prompt", transcript.prompt
    for exchange in transcript.exchanges:
        for result in exchange.told:
            yield "tool", result
        calls = (f"{call.name}({call.arguments})" for call in exchange.answer.calls)
        yield "model", "\n".join([exchange.answer.text, *calls]).strip()
