"""Has a model read what maintainers replied to a finding, and say whether they reject it."""

import asyncio
from collections.abc import Sequence

from pydantic import Field

from sakura.agent.loop import Agent, converse
from sakura.agent.session import Session
from sakura.agent.tools import Arguments, Finish
from sakura.errors import ModelFailed
from sakura.records.review import Finding
from sakura.review.threads.history import History
from sakura.review.threads.remarks import Remark, fingerprint
from sakura.text.lines import shorten
from sakura.text.prompts import instructions, render

JUDGE = Agent("judge", role="main")
MOST_REPLIES, MOST_CHARS = 20, 1500


class Judgement(Arguments):
    rejects: bool = Field(description="Whether the maintainers, in the end, reject the finding.")


async def judge(session: Session, finding: Finding, replies: Sequence[Remark]) -> dict[str, bool]:
    """Return whether the replies reject the finding, by their fingerprint. Raises ModelFailed."""
    shown = [(reply.by, shorten(reply.text, MOST_CHARS)) for reply in replies[-MOST_REPLIES:]]
    prompt = render("sakura.review.threads", "replies.jinja", finding=finding, replies=shown)
    system = instructions("sakura.review.threads", "judge.jinja", session.settings.output_language)
    finish = Finish("judge_replies", "Say what the replies to the finding mean.", Judgement)
    answer = await converse(session, JUDGE, system, prompt, (), finish)
    return {fingerprint(replies): answer.rejects}


async def judge_waiting(session: Session, history: History) -> tuple[dict[str, bool], list[str]]:
    """Judge the replies that were not judged when they came. Returns the judgements, and a warning for each failure."""

    async def attempt(finding: Finding, replies: Sequence[Remark]) -> dict[str, bool] | str:
        try:
            return await judge(session, finding, replies)
        except ModelFailed as failure:
            say = session.settings.say
            return say("The replies to a finding could not be read, so they count for nothing yet: {why}", why=failure)

    results = await asyncio.gather(*(attempt(old.finding, old.unjudged) for old in history.earlier if old.unjudged))
    judgements = {key: rejects for result in results if isinstance(result, dict) for key, rejects in result.items()}
    return judgements, [result for result in results if isinstance(result, str)]
