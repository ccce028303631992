"""Answers a question about the repository: an agent that can only read, given what the project remembers."""

from typing import NamedTuple

from sakura.agent.diffs import DiffReader
from sakura.agent.loop import Agent, converse, room
from sakura.agent.session import Session
from sakura.errors import InputError
from sakura.memory.guides import nearest_guides, project_knowledge
from sakura.memory.recall import recall
from sakura.model.tokens import estimate, head
from sakura.ports.files import Snapshot
from sakura.project import Project
from sakura.project.background import Background, Said
from sakura.project.logged_run import logged_run
from sakura.project.search import agent_tools
from sakura.records import Record
from sakura.records.review import Usage
from sakura.records.runs import Job
from sakura.text.prompts import data, instructions

ANSWERER = Agent("ask", role="main")


class Answer(Record):
    output: str
    warnings: tuple[str, ...] = ()
    usage: Usage = Usage()


class Scene(NamedTuple):
    """What a question is about, and the files that the agent may read."""

    background: Background
    head: Snapshot
    trusted: Snapshot
    """Where memory comes from."""
    base: Snapshot | None = None


async def ask(project: Project, job: Job, question: str, scene: Scene | None = None) -> Answer:
    """Answer as a run of its own. With no scene, the question is about the trusted files."""
    snapshot, resolved = await project.trusted()
    settings, warnings = resolved.settings, list(resolved.warnings)
    if not question.strip():
        raise InputError("the question is empty")
    if not settings.model:
        raise InputError("asking needs a model: set SAKURA_MODEL. `sakura search` works without one")
    system = instructions("sakura.project", "ask.jinja", settings.output_language, on_github=False)
    scene = scene or Scene(Background(), snapshot, snapshot)
    async with logged_run(project, job, settings) as session:
        output = await answer(project, session, ANSWERER, system, scene, Said("", question), warnings)
    return Answer(output=output, warnings=tuple(warnings), usage=(await project.runs.need(job.id)).usage)


async def answer(
    project: Project, session: Session, agent: Agent, system: str, scene: Scene, question: Said, warnings: list[str]
) -> str:
    """Return the agent's answer. The question and the project's knowledge come first, and the rest as it fits."""
    settings, background = session.settings, scene.background
    memory = await recall(scene.trusted, settings)
    warnings += memory.warnings
    tools = await agent_tools(project, session, scene.head, scene.trusted, warnings, scene.base)
    if background.diffs:
        tools += DiffReader(background.diffs, room(settings, agent, system, tools) // 6).tools
    knowledge = await project_knowledge(scene.trusted, settings)
    guides = await nearest_guides(scene.trusted, settings, background.paths or [])
    heading = f"# What {question.speaker} says to you now\n" if question.speaker else ""
    asked = heading + data(head(question.text, room(settings, agent, system, tools) // 3), "question")
    free = room(settings, agent, system, tools) - sum(map(estimate, (knowledge, guides, asked)))
    thread = background.thread(min(free // 4, 8000))
    about = background.prompt(free - estimate(thread))
    # A question can lead anywhere in the repository, so with no change at hand any entry may apply.
    gist = f"{question.text}\n{background.finding.finding.title}" if background.finding else question.text
    # So it is in a checkout, where there nearly always is a change, and the question need not be about it.
    paths = None if background.kind == "change" and not background.finding else background.paths
    entries = memory.prompt(paths, gist, max_tokens=free - estimate(thread) - estimate(about))
    project.progress("Thinking")
    return await converse(session, agent, system, [knowledge, entries, guides, about, thread, asked], tools)
