"""`/dismiss [REASON]` in a finding's thread, and `/dismiss ID [REASON]` for a finding that has none."""

import re
from contextlib import suppress

from sakura.errors import Denied
from sakura.project import Project, Trusted
from sakura.project.comments import respond
from sakura.records.forge import Pull, Thread
from sakura.records.review import Waiver
from sakura.records.runs import Job
from sakura.review.render import Writer, bullets, paragraphs
from sakura.review.talk.steps import command_step
from sakura.review.threads.history import finding_of, read_history
from sakura.review.threads.recount import recount
from sakura.review.threads.remarks import own_words
from sakura.review.threads.waivers import MOST_REASON, DismissalMark, dismissals_by_id
from sakura.settings import Settings
from sakura.text.lines import shorten
from sakura.text.markdown import code, marker
from sakura.text.secrets import mask
from sakura.text.translation import Speaker

MOST_OFFERED = 10
LEAST_BEFORE_REASON = 4
"""A shorter start of an id may be the first word of a reason, as in `/dismiss a false alarm`."""
_ID_AND_REASON = re.compile(r"`?([0-9a-f]+)`?(?:[\s:,：，]+|[.。]?$)(.*)", re.IGNORECASE | re.DOTALL)


@command_step
async def dismiss(project: Project, job: Job, trusted: Trusted) -> None:
    """Bring the check into line with a `/dismiss`, and confirm it."""
    pull = await project.pull_request(job).read()
    if not job.in_thread and (typed := _ID_AND_REASON.match(job.text)):
        await _by_id(project, job, pull, trusted.settings, prefix=typed[1].lower(), reason=typed[2])
    elif job.in_thread and (thread := pull.thread_with(job.comment)) and finding_of(thread):
        await _in_thread(project, job, thread, trusted.settings.say)
    else:
        await respond(project, job, _how(trusted.settings.say))


async def _in_thread(project: Project, job: Job, thread: Thread, say: Speaker) -> None:
    """The command is itself the waiver."""
    await recount(project, job)
    await respond(project, job, _done(say))
    if not thread.resolved:
        with suppress(Denied):  # resolving takes write access to contents
            await project.github.reviews(job.number or 0).resolve(thread)


async def _by_id(project: Project, job: Job, pull: Pull, settings: Settings, *, prefix: str, reason: str) -> None:
    """The answer holds the waiver. It is a review, since each run reads those anyway, and none rewrites this one."""
    say, writer = settings.say, Writer(settings.say)
    history = (await read_history(pull, project.github.can_write)).masked(settings)
    found = [old.finding for old in history.earlier if not old.threaded and old.finding.id.startswith(prefix)]
    if reason and len(prefix) < LEAST_BEFORE_REASON:
        found = []
    named = bullets(f"{writer.title(f)} · {code(f.path)} · {code(f.id)}" for f in found[:MOST_OFFERED])
    if len(found) != 1:
        several = say("Nothing was dismissed: several ids start that way. Type more of the id.")
        await respond(project, job, paragraphs(several, named) if found else _how(say))
        return
    url, reason = f"{pull.url}#issuecomment-{job.comment}", shorten(mask(own_words(reason)), MOST_REASON)
    if all(mark.waiver.url != url for mark in dismissals_by_id(pull.reviews)):
        mark = DismissalMark(finding=found[0].id, waiver=Waiver(how="command", by=job.sender, reason=reason, url=url))
        body = paragraphs(marker("dismissal", mark), _done(say), named)
        await project.github.reviews(pull.number).post(pull.head, body, [])
    await recount(project, job)


def _done(say: Speaker) -> str:
    return say("Dismissed. It no longer counts for the check, and will not be raised here again.")


def _how(say: Speaker) -> str:
    return paragraphs(
        say("Nothing was dismissed: write `/dismiss` as a reply to one of my findings."),
        say("For one in a review's body, comment `/dismiss ID [REASON]` in the conversation, with the id beside it."),
    )
