"""A conversation that the first release left unfinished goes on from its last answer."""

import json
from pathlib import Path

import pytest

from sakura.agent.loop import Agent, converse
from sakura.agent.tools import Arguments, Finish, Tool
from tests.fakes.model import FakeModel, call, script
from tests.scenarios.session import session_with

JOURNALS = json.loads((Path(__file__).parents[2] / "stored/journals/version-1.json").read_text("utf-8"))


class Note(Arguments):
    text: str


class Report(Arguments):
    bugs: list[int]


@pytest.mark.parametrize("now", ["chat", "responses", "anthropic"])
@pytest.mark.parametrize("then", JOURNALS)
async def test_its_answers_are_replayed_and_not_paid_for_again(then, now):
    async def note(arguments):
        return f"Noted {arguments.text}."

    tools, finish = [Tool("note", "Note.", Note, note)], Finish("submit", "Report.", Report)
    with FakeModel(script(call("submit", bugs=[12]))) as fake:
        async with session_with(fake, models={"main-model": {"api": now}}) as session:
            store, stored = session.store, JOURNALS[then]
            await store.blobs.put(f"{store.scope}/{stored['key']}", json.dumps(stored["transcript"]).encode())
            prompt = ["Knowledge", "", "The diff"]
            answer = await converse(session, Agent("review", "main"), "You review.", prompt, tools, finish)
    [asked] = fake.calls
    assert (answer.bugs, asked.results) == ([12], ["Noted a."]) and "Prose." in asked.prompt
