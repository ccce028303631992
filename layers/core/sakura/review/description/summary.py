"""The summary of a whole pull request, at any size, brought up to date from what a push changed."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence

from sakura.agent.loop import Agent, TooLarge, converse, room
from sakura.agent.session import Session
from sakura.change.diff import FileDiff
from sakura.change.render import render_diff, split_diff
from sakura.model.tokens import estimate
from sakura.review.fingerprints import any_file_left, fingerprint, unseen
from sakura.review.plan import Plan
from sakura.review.threads.history import DescribedBlock
from sakura.text.lines import shorten
from sakura.text.packing import pack
from sakura.text.prompts import instructions, render

SUMMARISER = Agent("summary")
MOST_CHARS = 6000
PART_TOKENS = 60_000
LEAST_TOKENS = 500


async def write_summary(session: Session, plan: Plan, previous: DescribedBlock) -> DescribedBlock:
    # Asked to take a file out of a summary, a model tends to leave traces of it. So it starts afresh.
    if any_file_left(plan.diffs, previous.seen):
        previous = DescribedBlock()
    text = previous.text
    if diffs := unseen(plan.diffs, previous.seen):
        system = instructions("sakura.review.description", "summary.jinja", plan.settings.output_language)
        size = min(room(plan.settings, SUMMARISER, system) - estimate(plan.title + text) - 200, PART_TOKENS)
        text = await _summarise(session, system, plan.title, text, diffs, max(size, LEAST_TOKENS))
    return DescribedBlock(seen=tuple(map(fingerprint, plan.diffs)), text=shorten(text, MOST_CHARS))


def diff_parts(diffs: Iterable[FileDiff], size: int) -> list[list[str]]:
    """Rendered diffs, in groups of at most `size` tokens. A skipped file is there by its name alone."""
    shown = (diff.model_copy(update={"hunks": ()}) if diff.skipped else diff for diff in diffs)
    return list(_groups((render_diff(piece) for diff in shown for piece in split_diff(diff, size)), size))


def _groups(texts: Iterable[str], size: int, least: int = 1) -> Iterator[list[str]]:
    return pack(texts, lambda text: estimate(text) + 1, size, least=least)


async def _summarise(
    session: Session, system: str, title: str, previous: str, diffs: Sequence[FileDiff], size: int
) -> str:
    """Summarise each part, then the summaries, until one is left."""

    async def ask(texts: list[str], *, merging: bool, last: bool) -> str:
        values = {"title": title, "previous": previous if last else "", "texts": texts, "merging": merging}
        return await converse(
            session, SUMMARISER, system, render("sakura.review.description", "summary_input.jinja", **values)
        )

    groups, merging = diff_parts(diffs, size), False
    try:
        while len(groups) > 1:
            parts = await asyncio.gather(*(ask(group, merging=merging, last=False) for group in groups))
            groups, merging = list(_groups((shorten(part, size // 2) for part in parts), size, least=2)), True
        return await ask(groups[0], merging=merging, last=True)
    except TooLarge:
        if size // 2 < LEAST_TOKENS:
            raise
        return await _summarise(session, system, title, previous, diffs, size // 2)
