"""Dependencies that imports cannot show, as a model sees them. The model names links; it never draws."""

import asyncio
import re
from collections.abc import Collection

from sakura.agent.loop import Agent, converse, room
from sakura.agent.session import Session
from sakura.errors import ModelFailed
from sakura.model.tokens import estimate
from sakura.review.description.summary import LEAST_TOKENS, PART_TOKENS, diff_parts
from sakura.review.fingerprints import fingerprint, unseen
from sakura.review.plan import Plan
from sakura.review.threads.history import DescribedBlock
from sakura.text.lines import shorten
from sakura.text.prompts import instructions, render

LINKER = Agent("graph")
type Link = tuple[str, str, str]

MOST_LINKS = 100
_LINK = re.compile(r"(?:[-*]\s+)?`?(?P<start>.+?)`?\s*(?:-+>|→)\s*`?(?P<end>.+?)`?(?:\s*[:：]\s*(?P<label>.*))?")


def parse_links(answer: str, paths: Collection[str]) -> list[Link]:
    """Read the links between these files. Raises ModelFailed if the answer names none and does not say so."""
    matches = (_LINK.fullmatch(line.strip()) for line in answer.splitlines())
    links = [
        (match["start"], match["end"], shorten(match["label"] or "", 40))
        for match in matches
        if match and match["start"] != match["end"] and match["start"] in paths and match["end"] in paths
    ]
    if not links and answer.strip("`*. \n").upper() != "NONE":
        raise ModelFailed("the answer names no link between this change's files")
    return links


async def find_links(session: Session, plan: Plan, previous: DescribedBlock) -> DescribedBlock:
    """Ask the model for links. The last push's stay, unless a file is gone or the dependent is read again."""
    considered = [diff for diff in plan.diffs if not diff.skipped][: plan.settings.pr_dependency_graph_max_files]
    importers = [path for users in plan.graph.reach.values() for path in users][: len(considered)]
    paths = list(dict.fromkeys([*(diff.path for diff in considered if diff.status != "deleted"), *importers]))
    diffs = unseen(considered, previous.seen)
    system = instructions("sakura.review.description", "links.jinja", plan.settings.output_language)
    size = min(room(plan.settings, LINKER, system) - estimate("\n".join(paths)) - 100, PART_TOKENS)

    async def ask(part: list[str]) -> list[Link]:
        prompt = render("sakura.review.description", "links_input.jinja", paths=paths, diffs=part)
        return parse_links(await converse(session, LINKER, system, prompt), paths)

    found = await asyncio.gather(*map(ask, diff_parts(diffs, max(size, LEAST_TOKENS))))
    read_again = {diff.path for diff in diffs}
    kept = [link for link in previous.links if link[0] in paths and link[1] in paths and link[0] not in read_again]
    links = {link[:2]: link for part in (kept, *found) for link in part}
    return DescribedBlock(seen=tuple(map(fingerprint, considered)), links=tuple(links.values())[:MOST_LINKS])
