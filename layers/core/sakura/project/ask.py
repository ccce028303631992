"""Answers a question about the repository: an agent that can only read, given what the project remembers."""

from sakura.agent.loop import Agent, converse, room
from sakura.errors import InputError
from sakura.memory.guides import project_knowledge
from sakura.memory.recall import recall
from sakura.model.tokens import estimate
from sakura.project import Project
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


async def ask(project: Project, job: Job, question: str) -> Answer:
    snapshot, resolved = await project.trusted()
    settings = resolved.settings
    if not question.strip():
        raise InputError("the question is empty")
    if not settings.model:
        raise InputError("asking needs a model: set SAKURA_MODEL. `sakura search` works without one")
    memory = await recall(snapshot, settings)
    warnings = [*resolved.warnings, *memory.warnings]
    system = instructions("sakura.project", "ask.jinja", settings.output_language)
    async with logged_run(project, job, settings) as session:
        tools = await agent_tools(project, session, snapshot, snapshot, warnings)
        knowledge, asked = await project_knowledge(snapshot, settings), data(question, "question")
        free = room(settings, ANSWERER, system, tools) - estimate(knowledge) - estimate(asked)
        # A question can lead anywhere in the repository, so any entry may apply.
        entries = memory.prompt(None, question, max_tokens=free)
        project.progress("Thinking")
        output = await converse(session, ANSWERER, system, [knowledge, entries, asked], tools)
    return Answer(output=output, warnings=tuple(warnings), usage=(await project.runs.need(job.id)).usage)
