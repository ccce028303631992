"""Writes the first files of `.sakura/`: an overview of the project, and placeholders for what is yet to be learned."""

from collections.abc import Callable, Collection

from sakura.agent.loop import Agent, converse
from sakura.agent.reading import reading_tools
from sakura.agent.session import Session
from sakura.errors import ModelFailed
from sakura.learning.commit import commit_files, read_memory, redo_on_conflict
from sakura.learning.reflection import MISSED, Missed
from sakura.learning.reports import FROZEN, NO_MODEL, announce, has_model
from sakura.learning.storable import substance, within
from sakura.learning.survey import Survey, survey
from sakura.memory.folder import LESSONS, OVERVIEW, TOPICS, as_spelled, in_folder, is_reflection
from sakura.memory.ledger import Ledger
from sakura.ports.files import Snapshot
from sakura.project import Project
from sakura.project.session import open_session
from sakura.records.runs import Job
from sakura.settings import Settings
from sakura.text.markdown import code, plain
from sakura.text.prompts import instructions, render

SURVEYOR = Agent("init")
SUBJECT = "chore: initialize .sakura/ directory for Sakura AI"


def has_overview(paths: Collection[str]) -> bool:
    return as_spelled(paths, OVERVIEW) in paths


def is_started(paths: Collection[str]) -> bool:
    """Return whether Sakura has written here before. People often add settings, entries or documents first."""
    return has_overview(paths) or as_spelled(paths, LESSONS) in paths or any(map(is_reflection, paths))


async def write_overview(session: Session, survey: Survey, snapshot: Snapshot) -> str:
    """Ask the model for the overview. It is given the survey, and may read the code."""
    settings = session.settings
    limit = settings.sakura_memory.consolidation.max_sakura_chars
    system = instructions("sakura.learning", "init.jinja", settings.output_language, limit=limit)
    prompt = render("sakura.learning", "survey.jinja", survey=survey)
    return substance(await converse(session, SURVEYOR, system, prompt, reading_tools(snapshot, hidden=in_folder)))


def plain_overview(survey: Survey, settings: Settings) -> str:
    """Return an overview of the facts alone, for when there is no model to ask. Consolidation fills in the rest."""
    say = settings.say
    later = say("Nothing recorded yet.")
    sections = {
        say("What it is"): plain(survey.description) or later,
        say("Stack"): survey.languages or later,
        say("Architecture decisions"): later,
        say("Known issues"): later,
        say("Review patterns"): later,
        say("Layout"): "\n".join(f"- {code(line)}" for line in survey.tree[:20]) or later,
    }
    return "\n\n".join([f"# {say('Project overview')}", *(f"## {name}\n{text}" for name, text in sections.items())])


def first_files(paths: Collection[str], overview: str, settings: Settings) -> dict[str, str]:
    """Return the first files that `paths` lacks. Whatever is there already is adopted as it is."""
    say, memory = settings.say, settings.sakura_memory
    files = {
        OVERVIEW: within(overview, memory.consolidation.max_sakura_chars),
        LESSONS: f"# {say('Recent lessons')}\n\n{say('Nothing recorded yet.')}\n",
    }
    if memory.directory_convention.auto_create_subdirs:
        purposes = (
            say("Review rules and conventions go in this folder."),
            say("Architecture notes and decisions go in this folder."),
            say("Lessons, recurring problems and plans go in this folder."),
        )
        for topic, purpose in zip(TOPICS, purposes, strict=True):
            if not any(path.startswith(topic) for path in paths):
                files[f"{topic}README.md"] = f"{purpose}\n"
    return {path: text for path, text in files.items() if as_spelled(paths, path) not in paths}


async def start_folder(project: Project, job: Job, settings: Settings) -> str:
    """Initialise `.sakura/`. If a person asked, say when there is nothing to do, and write nothing on a failure."""
    view = await read_memory(project.memory, settings)
    exists = has_overview if job.kind == "init" else is_started
    if exists(view.snapshot.files):
        return ".sakura/ is initialised already, and was left as it is." if job.kind == "init" else ""
    if view.frozen:
        return FROZEN
    await announce(project, job, "Initialising .sakura/")
    facts = await survey(await project.repository.about(), view.snapshot)
    overview, lack = plain_overview(facts, settings), NO_MODEL
    if has_model(settings):
        try:
            async with open_session(project, job.id, settings) as session:
                overview, lack = await write_overview(session, facts, view.snapshot), ""
        except ModelFailed as error:
            if job.kind == "init":
                raise
            lack = str(error)
    if await _commit_first_files(project, settings, overview, exists) and not is_started(view.snapshot.files):
        await _forget_earlier_folder(project)
    if not lack:
        return "Initialised .sakura/."
    return (
        f"Initialised .sakura/, with only an outline in SAKURA.md: {lack.rstrip('.')}. Consolidation will fill it in. "
        "For an overview sooner, delete it and run `sakura memory init` with a model."
    )


@redo_on_conflict
async def _commit_first_files(
    project: Project, settings: Settings, overview: str, exists: Callable[[Collection[str]], bool]
) -> bool:
    """Commit the first files unless someone was quicker, and return whether there was a commit."""
    view = await read_memory(project.memory, settings)
    files = {} if exists(view.snapshot.files) else first_files(view.snapshot.files, overview, settings)
    return bool(await commit_files(project, settings, view, SUBJECT, files))


async def _forget_earlier_folder(project: Project) -> None:
    """Drop what the store knows of a folder that was deleted, or of an earlier repository at the same path."""
    ledger = Ledger(project.store)
    if project.forge is None:
        for key in await project.store.scan(MISSED, Missed):
            await project.store.delete(key)
    # On GitHub, reflections that wait have outlived a memory pull request that was closed, and are still wanted.
    if project.forge is None or not await ledger.waiting():
        await ledger.clear()
