"""The audit log's page. No route changes or deletes a record."""

from datetime import datetime
from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import AwareDatetime

from sakura.admin.late_commits import settle
from sakura.admin.request import CurrentRequest, new_router
from sakura.admin.wording import reworded
from sakura.records import Record
from sakura.storage.audit import Audited
from sakura.text.lines import diff_lines
from sakura.text.translation import Speaker

PAGE = 25

router = new_router()


class Shown(Audited):
    diff: tuple[str, ...] = ()
    """For a file: its change, as the lines of a unified diff."""


class AuditPage(Record):
    records: list[Shown]
    older: datetime | None
    """The `before` that gives the next page."""


@router.get("/audit", summary="The audit log, newest first")
async def list_audit(request: CurrentRequest, before: Annotated[AwareDatetime | None, Query()] = None) -> AuditPage:
    found = await request.audit.latest(PAGE + 1, before)
    records = [_shown(record, request.say) for record in await settle(request, found[:PAGE])]
    return AuditPage(records=records, older=found[PAGE - 1].at if found[PAGE:] else None)


def _shown(record: Audited, say: Speaker) -> Shown:
    record = record.model_copy(update={"error": reworded(record.error, say)})
    if not (record.action.startswith("file.") and record.changes):
        return Shown(**dict(record))
    [change] = record.changes
    return Shown(**dict(record), diff=diff_lines(str(change.before or ""), str(change.after or "")))
