"""The tool loop against a model that answers well, badly, or without end."""

import itertools
import json
from typing import Literal

import pytest

from sakura.agent.diffs import DiffReader
from sakura.agent.loop import Agent, PartlyGood, TooLarge, converse, room
from sakura.agent.reading import reading_tools
from sakura.agent.tools import Arguments, Finish, ToolError
from sakura.change.diff import FileDiff, Hunk, Line
from sakura.errors import ModelFailed
from sakura.model.tokens import head
from sakura.ports.snapshots import HeldSnapshot
from tests.fakes.model import CutOff, FakeModel, ToolCall, call, error, script
from tests.scenarios.session import session_with


class Bug(Arguments):
    line: int
    severity: Literal["major", "minor"] = "minor"


class Report(Arguments):
    bugs: list[Bug]


REVIEWER = Agent("review", "main")
FINISH = Finish("submit", "Report.", Report)
DONE = call("submit", bugs=[{"line": 12}])
FOUND = Report(bugs=[Bug(line=12)])
FILES = {f"{number}.py": f"# 第{number}个文件里有很多很多的中文注释\n" * 100 for number in range(30)} | {
    "a.py": "x = 1\n"
}
TOOLS = reading_tools(HeldSnapshot(FILES))


async def review(fake, *, prompt="Review this.", tools=TOOLS, finish=FINISH, agent=REVIEWER, **settings):
    async with session_with(fake, **settings) as session:
        return await converse(session, agent, "You review.", prompt, tools, finish)


def reads_everything(notes="Nothing so far."):
    answers = script(*(call("read_file", path=path) for path in FILES), DONE)
    return lambda asked: notes if asked.task == "compress" else answers(asked)


@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_parallel_calls_are_each_answered_and_wrong_ones_get_advice(api):
    calls = [call("read_file", path="a.py"), call("read_file", path="b.py"), call("run"), call("read_file")]
    with FakeModel(script(calls, DONE)) as fake:
        assert await review(fake, models={"main-model": {"api": api}}) == FOUND
    read, missing, unknown, incomplete = fake.calls[1].results
    assert "1 x = 1" in read
    assert "File not found: b.py" in missing
    assert "The tools are: read_file" in unknown
    assert "path: Field required" in incomplete


async def test_every_request_opens_with_the_same_bytes():
    with FakeModel(script(call("read_file", path="a.py"), DONE)) as fake:
        await review(fake, prompt=["Knowledge", "", "first diff"])
        await review(fake, prompt=["Knowledge", "second diff"])
    assert len({request.body.partition(b"Knowledge\\n\\n")[0] for request in fake.requests}) == 1
    assert len({json.dumps(each.body["tools"]) for each in fake.calls}) == 1


async def test_there_is_no_cap_on_turns():
    with FakeModel(script(*(call("search_in_files", query=f"q{n}", glob="a.py") for n in range(120)), DONE)) as fake:
        assert await review(fake) == FOUND


@pytest.mark.parametrize(
    "arguments",
    [
        '```json\n{"bugs": [{"line": 12}]}\n```',
        '{"bugs": [{"line": "12", "severity": null}]}',
        '{"bugs": "[{\\"line\\": 12}]"}',
        '{"bugs": {"line": 12, "severity": "Minor"}, "extra": 1}',
        json.dumps('{"bugs": [{"line": 12}]}'),
    ],
)
async def test_arguments_that_can_mean_one_thing_are_read(arguments):
    with FakeModel(script(ToolCall("submit", arguments))) as fake:
        assert await review(fake) == FOUND
    assert len(fake.calls) == 1


UNUSABLE = [
    "Looks good to me!",
    "",
    CutOff(),
    CutOff(ToolCall("submit", '{"bugs": [{"line": 1')),
    ToolCall("submit", '{"bugs": [{"line": 1'),
    call("submit"),
    call("submit", bugs=None),
    call("submit", bugs="none"),
    call("approve"),
    [call("submit", bugs=[]), DONE],
]


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("answer", UNUSABLE)
async def test_an_unusable_answer_is_put_right_by_asking_again(answer, api):
    with FakeModel(script(answer, DONE)) as fake:
        assert await review(fake, models={"main-model": {"api": api}}) == FOUND
    assert [request.status for request in fake.requests] == [200, 200]


@pytest.mark.parametrize("answer", UNUSABLE)
async def test_a_model_that_stays_unusable_fails_visibly(answer):
    with FakeModel(script(answer)) as fake, pytest.raises(ModelFailed) as failure:
        await review(fake)
    assert type(failure.value) is ModelFailed
    assert len(fake.calls) in (2, 3)


async def test_a_cut_off_answer_gets_one_more_try_with_more_room():
    with FakeModel(script(CutOff("Half of a sum"))) as fake, pytest.raises(ModelFailed, match="max_output_tokens"):
        await review(fake, agent=Agent("summary"), tools=(), finish=None)
    assert [each.max_output for each in fake.calls] == [32_768, 65_536]


async def test_an_agent_that_writes_may_end_in_silence_but_one_that_answers_may_not():
    with FakeModel(script(call("read_file", path="a.py"), "")) as fake:
        assert await review(fake, agent=Agent("tidy", writes=True), finish=None) == ""
    with FakeModel(script(call("read_file", path="a.py"), "")) as fake, pytest.raises(ModelFailed, match="nothing"):
        await review(fake, agent=Agent("ask"), finish=None)


async def test_one_bad_item_is_asked_about_and_the_others_can_be_kept():
    answer = call("submit", bugs=[{"line": "somewhere", "severity": "?"}, {"line": 12}])
    with FakeModel(script(answer, "Sorry.")) as fake, pytest.raises(PartlyGood) as partly:
        await review(fake)
    assert "bugs.0.line" in fake.calls[1].results[0]
    assert (partly.value.answer, partly.value.dropped) == (FOUND, 1)


async def test_a_check_can_send_an_answer_back():
    async def check(report):
        if report != FOUND:
            raise ToolError("There is no such line.")

    with FakeModel(script(call("submit", bugs=[{"line": 99}]), DONE)) as fake:
        assert await review(fake, finish=Finish("submit", "Report.", Report, check)) == FOUND
    assert fake.calls[1].results == ["Error: There is no such line."]


@pytest.mark.parametrize("cycle", [["a.py"], ["missing.py"], ["a.py", "1.py"], ["a.py", "1.py", "2.py"]])
async def test_the_same_calls_for_ever_are_warned_of_and_then_stopped(cycle):
    paths = itertools.cycle(cycle)
    with FakeModel(lambda _: call("read_file", path=next(paths))) as fake, pytest.raises(ModelFailed, match="repeat"):
        await review(fake)
    assert len(fake.calls) == len(cycle) + 5
    assert "made this call before" in fake.calls[-1].results[-1]


async def test_history_past_the_threshold_is_compressed_by_the_summary_model():
    with FakeModel(reads_everything("Line 12 is suspect.")) as fake:
        assert await review(fake, summary_model="small", context_compression_threshold=0.25) == FOUND
    assert {(each.task, each.model) for each in fake.calls} == {("review", "main-model"), ("compress", "small")}
    assert max(each.tokens for each in fake.calls) < 128_000 * 0.25
    assert "Review this." in fake.calls[-1].prompt
    assert "Line 12 is suspect." in fake.calls[-1].prompt


@pytest.mark.parametrize(
    ("notes", "compression"),
    [("Notes.", True), ("长" * 9000, True), (error(401, "No"), True), ("Unused", False)],
    ids=["works", "rambles", "fails", "off"],
)
async def test_no_request_exceeds_the_window_whatever_becomes_of_compression(notes, compression):
    with FakeModel(reads_everything(notes), window=8000) as fake:
        assert await review(fake, context_window_tokens=8000, enable_context_compression=compression) == FOUND
    assert 400 not in [request.status for request in fake.requests]
    assert any(each.task == "compress" for each in fake.calls) == compression


async def test_compression_fits_a_summary_model_with_a_much_smaller_window():
    settings = {"summary_model": "small", "models": {"small": {"context_window_tokens": 2048}}}
    with FakeModel(reads_everything()) as fake:
        await review(fake, context_window_tokens=32_000, **settings)
    assert max(each.tokens + each.max_output for each in fake.calls if each.task == "compress") <= 2048


async def test_a_full_prompt_and_a_flood_of_results_still_fit():
    flood = [call("read_file", path=path) for path in list(FILES)[:8]]
    with FakeModel(script(flood, "Notes.", DONE), window=16_000) as fake:
        async with session_with(fake, context_window_tokens=16_000) as session:
            prompt = head("中文的改动\n" * 9000, room(session.settings, REVIEWER, "You review.", TOOLS, FINISH))
            await converse(session, REVIEWER, "You review.", prompt, TOOLS, FINISH)
    assert {request.status for request in fake.requests} == {200}
    assert "[Cut" in fake.calls[1].results[-1]


async def test_when_the_provider_reports_overflow_the_history_shrinks_and_goes_on():
    with FakeModel(reads_everything(), window=40_000) as fake:
        assert await review(fake) == FOUND
    assert 1 <= [request.status for request in fake.requests].count(400) <= 2


@pytest.mark.parametrize(("settings", "requests"), [({"context_window_tokens": 8000}, 0), ({}, 1)])
async def test_a_prompt_that_cannot_fit_is_handed_back_to_be_split(settings, requests):
    with FakeModel(window=8000) as fake, pytest.raises(TooLarge):
        await review(fake, prompt="word " * 20_000, **settings)
    assert len(fake.requests) == requests


def added(path, count):
    lines = tuple(Line("+", None, number, f"value_{number} = compute({number})") for number in range(1, count + 1))
    return FileDiff(path=path, status="added", hunks=(Hunk(lines=lines),))


async def test_a_diff_of_twice_the_window_is_read_to_its_last_line():
    pages = itertools.count(1)

    def respond(asked):
        if asked.task == "compress":
            return "Nothing so far."
        return DONE if "value_2000 " in asked.prompt else call("get_file_diff", file_path="big.py", page=next(pages))

    reader = DiffReader([added("big.py", 2000), added("unopened.py", 1)], page_tokens=1000)
    with FakeModel(respond, window=8000) as fake:
        assert await review(fake, tools=reader.tools, context_window_tokens=8000) == FOUND
    assert reader.read_in_full() == {"big.py"}


async def test_a_diff_that_was_asked_for_but_never_shown_whole_is_not_read():
    reader = DiffReader([added(f"{name}.py", 150) for name in "abcd"], page_tokens=4000)
    pulls = [call("get_file_diff", file_path=f"{name}.py") for name in "abcd"]
    with FakeModel(script(pulls[:3], [pulls[3], DONE])) as fake:
        await review(fake, tools=reader.tools, context_window_tokens=8000)
    assert reader.read_in_full() == {"a.py"}
