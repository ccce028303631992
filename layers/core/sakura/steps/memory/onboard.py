"""Turns the guides that a team wrote into entries, each with its guide as its source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sakura.agent.loop import converse, room
from sakura.agent.reading import reading_tools
from sakura.agent.session import Session
from sakura.errors import InputError
from sakura.memory.commits import Files
from sakura.memory.entries import Change, Entries, load_entries
from sakura.memory.entry_tools import EntryEditor
from sakura.memory.folder import in_folder
from sakura.memory.onboard import GUIDES, Guide, find_guides, stated_rules
from sakura.model.tokens import estimate, head
from sakura.ports.files import MemoryView
from sakura.prompts import instructions, render
from sakura.records.runs import Job
from sakura.settings import Settings
from sakura.steps.errand import logged_run
from sakura.steps.memory.commit import commit
from sakura.steps.memory.reports import NO_MODEL, has_model
from sakura.steps.project import Project


@dataclass(frozen=True)
class Onboarded:
    guides: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    warnings: tuple[str, ...] = ()


async def onboard(project: Project, job: Job, settings: Settings) -> Onboarded:
    """Running it again adds only what is new."""
    result = Onboarded(warnings=(f"There is no {', '.join(GUIDES[:-1])} or {GUIDES[-1]} with any text here.",))

    async def edit(view: MemoryView) -> Files:
        nonlocal result
        if not (guides := await find_guides(view.snapshot)):
            return {}
        editor, warnings = EntryEditor(await load_entries(view.snapshot), view.snapshot, settings), list[str]()
        if has_model(settings):
            for done, guide in enumerate(guides):
                project.progress(f"Reading {guide.path}", done, len(guides))
                await _read_guide(session, editor, guide)
        else:
            editor.changes, warnings = _copy_rules(editor.entries, guides, settings)
        result = Onboarded(tuple(guide.path for guide in guides), tuple(editor.changes), tuple(warnings))
        return editor.finish()

    async with logged_run(project, job, settings) as session:
        await commit(project, settings, "chore(sakura): make entries from the project's guides", edit)
    return result


def _copy_rules(entries: Entries, guides: Sequence[Guide], settings: Settings) -> tuple[list[Change], list[str]]:
    """A guess from wording is not worth evicting anything for."""
    changes, left_out = [], 0
    for rule in (rule for guide in guides for rule in stated_rules(guide)):
        if entries.saying(rule.content):
            continue
        held = sum(entry.category == rule.category for entry in entries.entries)
        if held < settings.sakura_memory.entries.max_per_category:
            changes += entries.save(rule, settings).changes
        else:
            left_out += 1
    warnings = [f"Since {NO_MODEL}, what is phrased as a rule was copied word for word. Look the entries over."]
    if left_out:
        warnings.append(f"{left_out} more were left out, since conventions is full.")
    return changes, warnings


async def _read_guide(session: Session, editor: EntryEditor, guide: Guide) -> None:
    settings = session.settings
    editor.sources, editor.paths = [guide.path], guide.paths
    system = instructions("sakura.memory", "onboard.jinja", settings.output_language)
    tools = [*reading_tools(editor.snapshot, hidden=in_folder), *editor.tools]
    tokens = room(settings, "learn", system, tools)
    for page in _pages(guide.text, tokens * 2 // 3):
        known = (f"{entry.name}: {entry.summary}" for entry in editor.entries.confident(settings))
        values = {"known": head("\n".join(known), tokens // 4), "path": guide.path, "paths": guide.paths}
        prompt = render("sakura.memory", "onboard_guide.jinja", text=page, **values)
        await converse(session, "learn", system, prompt, tools)


def _pages(text: str, tokens: int) -> Iterator[str]:
    """Cut between paragraphs where there are any."""
    while estimate(text) > tokens:
        page = head(text, tokens)
        if not page:
            raise InputError("the model's context window is too small to read a guide; see context_window_tokens")
        page = page.rpartition("\n\n")[0] or page
        yield page
        text = text[len(page) :].lstrip("\n")
    yield text
