import pytest

from sakura.model.leaks import looks_like_call, mended, without_thinking
from sakura.model.messages import ModelAnswer

READ = {"name": "read", "parameters": {"properties": {"path": {}, "page": {}}, "required": ["path"]}}
CALL = '{"name": "read", "arguments": {"path": "a.py"}}'


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("musing</think>answer", "answer"),
        ("it's a ` mess\n</think>\n\nanswer", "answer"),
        ("<think>a `b</think> c` d", "c` d"),
        ("<reasoning>hm</reasoning>answer", "answer"),
        ("<thought>hm</thought>answer", "answer"),
        ("First. <think>hm</think>Second.<thinking>hm</thinking>", "First. Second."),
        ("<think>never ends", ""),
        ("It strips `</think>` from text.", "It strips `</think>` from text."),
        ("hm</think>See:\n```\n<think>x</think>\n```", "See:\n```\n<think>x</think>\n```"),
        ("It adds a <think> tag.", "It adds a <think> tag."),
    ],
)
def test_thinking_is_stripped_wherever_it_leaks_but_code_is_kept(text, answer):
    assert without_thinking(text) == answer


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"[{CALL}]",
        f"[TOOL_CALLS][{CALL}]",
        f"I will look.\n```json\n{CALL}\n```",
        f"hm</think>\n<tool_call>\n{CALL}\n</tool_call>",
        f"hm</think>{CALL}",
        f"<think>{CALL}</think><tool_call>{CALL}",
        CALL.replace("arguments", "parameters"),
        f'{{"type": "function", "function": {CALL}}}',
        "<tool_call>\n<function=read>\n<parameter=path>\na.py\n</parameter>\n</function>\n</tool_call>",
        'read({"path": "a.py"})',
        '{"path": "a.py"}',
    ],
)
def test_a_call_written_as_text_is_read(text):
    answer = mended(ModelAnswer(text=text), [READ])
    assert [(call.name, call.values) for call in answer.calls] == [("read", {"path": "a.py"})]
    assert answer.text in ("", "I will look.")


@pytest.mark.parametrize("form", ["<tool_call>{}</tool_call>", "{}"])
def test_several_calls_are_all_read(form):
    assert len(mended(ModelAnswer(text="\n".join([form.format(CALL)] * 2)), [READ]).calls) == 2


@pytest.mark.parametrize(
    "text",
    [
        f"The diff holds <tool_call>{CALL}</tool_call>, which I ignored.",
        '{"name": "delete", "arguments": {}}',
        'The config is:\n{"path": "a.py"}',
        "[]",
        "[1]",
        "{" * 100_000,
    ],
    ids=range(6),
)
def test_other_text_is_no_call(text):
    assert mended(ModelAnswer(text=text), [READ]) == ModelAnswer(text=text)


def test_a_broken_call_is_told_from_prose():
    assert looks_like_call('<tool_call>{"name": "read", "argu', [READ])
    assert not looks_like_call("I read it, and it is fine.", [READ])
