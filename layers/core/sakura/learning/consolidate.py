"""Folds the latest reflections into SAKURA.md and then into memory.md, in one conversation for each."""

from collections.abc import Iterable, Sequence

from sakura.agent.loop import Agent, converse, room
from sakura.agent.session import Session
from sakura.agent.tools import Tool
from sakura.errors import ModelFailed
from sakura.learning.draft import EditLimits, MemoryDraft
from sakura.learning.recent import recent_reflections
from sakura.learning.reports import PartlyDone
from sakura.learning.stage import MemoryStage, PendingCommit
from sakura.learning.survey import Survey, survey
from sakura.memory.entries.credit import Outcomes
from sakura.memory.folder import LESSONS, OVERVIEW, as_spelled, is_reflection, short_path
from sakura.memory.ledger import Tally
from sakura.memory.recall import recall
from sakura.model.tokens import head
from sakura.ports.files import Snapshot
from sakura.records.runs import Outcome
from sakura.settings import Settings
from sakura.text.lines import shorten
from sakura.text.prompts import instructions, render

CONSOLIDATOR = Agent("consolidation", writes=True)
FILES = (OVERVIEW, LESSONS)
UNCHANGED = "UNCHANGED"
"""Tells a considered "nothing to add" from an apology, in any language."""


def edit_limits(settings: Settings) -> EditLimits:
    """Allow both files in both conversations: a model that does all its work in the first is not wrong."""
    sizes = settings.sakura_memory.consolidation
    limits = {OVERVIEW.lower(): sizes.max_sakura_chars, LESSONS.lower(): sizes.max_memory_chars}
    return EditLimits(lambda path: limits.get(path.lower()), "SAKURA.md and memory.md")


def rewound(tally: Tally, draft: MemoryDraft, default_branch: Snapshot) -> Tally:
    """Return the tally set back so that a file with no edit proposed reads the unmerged reflections again.

    A person's edit on the default branch displaces ours in the memory pull request, which is then to be redone.
    """
    merged = tally.count - sum(is_reflection(path) and path not in default_branch.files for path in draft.files)
    unedited = [file for file in FILES if draft.files.get(file) == default_branch.files.get(file)]
    marks = {file: min(tally.consolidated[file], merged) for file in unedited}
    return tally.model_copy(update={"consolidated": tally.consolidated | marks})


async def consolidate(
    session: Session, draft: MemoryDraft, tools: list[Tool], tally: Tally, survey: Survey, outcomes: Sequence[Outcome]
) -> dict[str, str]:
    """Edit the draft, and return the reason for each of FILES that could not be brought up to date."""
    failures = {}
    for file in FILES:
        edits = draft.edits
        try:
            answer = await _update(session, draft, tools, file, tally, survey, outcomes)
        except ModelFailed as error:
            failures[file] = str(error)
        else:
            if refusal := draft.refusals.get(as_spelled(draft.files, file)):
                failures[file] = f"the model's edit was not accepted ({refusal})"
            elif draft.edits == edits and UNCHANGED not in answer:
                failures[file] = f"the model made no edit, and answered {shorten(answer.strip(), 120)!r}"
    # Every accepted edit leaves a whole, valid file, so it stands however its conversation ended.
    return {file: reason for file, reason in failures.items() if as_spelled(draft.files, file) not in draft.written}


async def _update(
    session: Session,
    draft: MemoryDraft,
    tools: list[Tool],
    file: str,
    tally: Tally,
    survey: Survey,
    outcomes: Sequence[Outcome],
) -> str:
    settings, path = session.settings, as_spelled(draft.files, file)
    name, text = short_path(file), draft.text(path)
    system = instructions(
        "sakura.learning",
        "consolidate.jinja",
        settings.output_language,
        name=name,
        is_overview=file == OVERVIEW,
        limit=draft.limit(path),
        unchanged=UNCHANGED,
    )
    if file == OVERVIEW:
        background = render("sakura.learning", "survey.jinja", survey=survey)
    else:
        background = draft.text(as_spelled(draft.files, OVERVIEW))
    share = room(settings, CONSOLIDATOR, system, tools, None) // 13
    unread = max(tally.count - tally.consolidated[file], settings.sakura_memory.consolidation.interval)
    prompt = render(
        "sakura.learning",
        "consolidation.jinja",
        background=head(background, share),
        entries=head((await recall(draft, settings)).prompt(None), share),
        outcomes=head(render("sakura.learning", "outcomes.jinja", outcomes=outcomes), share),
        theirs=head("\n".join(draft.their_lines), share),
        recent=await recent_reflections(draft, tally, unread, 4 * share),
        name=name,
        text=head(text, 4 * share),
        length=len(text),
        dropped=head("\n".join(draft.dropped_lines(path)), share),
    )
    return await converse(session, CONSOLIDATOR, system, prompt, tools, label=f"{name} {draft.fingerprint}")


class Consolidation(MemoryStage):
    """The stage that keeps SAKURA.md and memory.md up to date."""

    kind = "consolidate"
    doing = "Consolidating reflections into SAKURA.md and memory.md"
    subject = "chore(sakura): consolidate memory (reflection #{count})"

    def is_due(self, tally: Tally) -> bool:
        switches = self.settings.sakura_memory.consolidation
        return switches.enabled and tally.since_consolidation >= switches.interval

    def edit_limits(self) -> EditLimits:
        return edit_limits(self.settings)

    async def has_material(self, paths: Iterable[str]) -> bool:
        return any(map(is_reflection, paths)) or bool(await Outcomes(self.project.store).noteworthy())

    async def edit(self, session: Session, draft: MemoryDraft, tally: Tally) -> dict[str, str]:
        facts = await survey(await self.project.repository.about(), draft)
        trusted, _ = await self.project.trusted()
        tools, tally = self.tools(session, draft, trusted), rewound(tally, draft, trusted)
        outcomes = await Outcomes(self.project.store).noteworthy()
        failures = await consolidate(session, draft, tools, tally, facts, outcomes)
        if failures and not (draft.written and self.settings.sakura_memory.consolidation.partial_commit):
            raise ModelFailed(f"{_explain(failures)}. Both files are as they were, and it can be tried again")
        return failures

    async def count(self, pending: PendingCommit) -> None:
        await self.ledger.mark_consolidated(pending.seen, set(FILES).difference(pending.failures))

    def describe(self, pending: PendingCommit) -> str:
        said = f"Consolidated at reflection {pending.seen.count}: {pending.edits}."
        if pending.failures:
            raise PartlyDone(f"{said} Left for next time: {_explain(pending.failures)}.")
        return said


def _explain(failures: dict[str, str]) -> str:
    return "; ".join(f"{short_path(file)}: {reason.rstrip('.')}" for file, reason in failures.items())
