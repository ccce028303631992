"""Turns what reflections keep saying into documents in rules/, docs/ and plans/."""

from sakura.agent.loop import Agent, converse, room
from sakura.agent.session import Session
from sakura.agent.tools import Tool
from sakura.errors import ModelFailed
from sakura.learning.draft import EditLimits, MemoryDraft
from sakura.learning.recent import recent_reflections
from sakura.learning.stage import MemoryStage, PendingCommit
from sakura.learning.storable import substance
from sakura.memory.folder import LESSONS, OVERVIEW, TOPICS, as_spelled, short_path
from sakura.memory.ledger import Tally
from sakura.memory.recall import recall
from sakura.model.tokens import head
from sakura.ports.snapshots import read_texts
from sakura.text.prompts import instructions, render

EXTRACTOR = Agent("extraction", writes=True)
MAX_DOCUMENT_CHARS = 20_000


def _limit(path: str) -> int | None:
    return MAX_DOCUMENT_CHARS if path.startswith(TOPICS) and path.lower().endswith(".md") else None


EDIT_LIMITS = EditLimits(_limit, "Markdown files (*.md) in rules/, docs/ and plans/")


async def extract(session: Session, draft: MemoryDraft, tools: list[Tool], tally: Tally) -> None:
    """Let the model edit the draft. Raises ModelFailed if the model gave up with nothing written."""
    settings = session.settings
    system = instructions("sakura.learning", "extract.jinja", settings.output_language)
    share = room(settings, EXTRACTOR, system, tools, None) // 12
    known = await read_texts(draft, [as_spelled(draft.files, path) for path in (OVERVIEW, LESSONS)])
    documents = [f"{short_path(path)} ({file.size} bytes)" for path, file in draft.files.items() if _limit(path)]
    unread = max(tally.since_extraction, settings.sakura_memory.knowledge_extraction.min_reflections)
    prompt = render(
        "sakura.learning",
        "extraction.jinja",
        background=head("\n\n".join(known.values()), share),
        documents=head("\n".join(sorted(documents)), share),
        entries=head((await recall(draft, settings)).prompt(None), share),
        theirs=head("\n".join(draft.their_lines), share),
        recent=await recent_reflections(draft, tally, unread, 4 * share),
    )
    try:
        substance(await converse(session, EXTRACTOR, system, prompt, tools, label=draft.fingerprint))
    except ModelFailed:
        # Every accepted edit leaves a whole, valid file, so it stands however the conversation ended.
        if not draft.written:
            raise


class Extraction(MemoryStage):
    """The stage that writes rules/, docs/ and plans/."""

    kind = "extract"
    doing = "Extracting knowledge into rules/, docs/ and plans/"
    subject = "chore(sakura): extract knowledge into rules, docs and plans"

    def is_due(self, tally: Tally) -> bool:
        switches = self.settings.sakura_memory.knowledge_extraction
        return switches.enabled and tally.since_extraction >= switches.min_reflections

    def edit_limits(self) -> EditLimits:
        return EDIT_LIMITS

    async def edit(self, session: Session, draft: MemoryDraft, tally: Tally) -> dict[str, str]:
        trusted, _ = await self.project.trusted()
        await extract(session, draft, self.tools(session, draft, trusted), tally)
        return {}

    async def count(self, pending: PendingCommit) -> None:
        await self.ledger.mark_extracted(pending.seen)

    def describe(self, pending: PendingCommit) -> str:
        return f"Extracted knowledge: {pending.edits}."
