"""Mends what a server's parser left in an answer's text: the model's thinking, and its tool calls."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sakura.model.messages import Call, ModelAnswer, call_from, read_json
from sakura.ports import Json

_LEADING_THOUGHT = re.compile(r"\A\s*<(think|thinking|thought|reasoning)>.*?(</\1>|\Z)", re.DOTALL)
_CODE_OR_TAG = re.compile(r"(?P<code>^```.*?^```|`[^`\n]*`)|<(?P<closing>/?)think(?:ing)?>", re.DOTALL | re.MULTILINE)
_CALLS_BEGIN = re.compile(
    r"<tool_call>|<function=|(^|(?<=</think>))[ \t]*(\[TOOL_CALLS\]|```|[{\[]|\w+\(\{)", re.MULTILINE
)
_WRAPPING = re.compile(r"\A\[TOOL_CALLS\]|\A<tool_call>|</tool_call>\Z")
_MOST_BEGINNINGS = 50


def mended(answer: ModelAnswer, tools: Sequence[Json]) -> ModelAnswer:
    """The answer with no thinking in its text, and with the calls that its text ends in, if it has no others."""
    text = _LEADING_THOUGHT.sub("", answer.text)
    if tools and not answer.calls and not answer.cut_off:
        for found in list(_CALLS_BEGIN.finditer(text))[:_MOST_BEGINNINGS]:
            before, written = text[: found.start()], text[found.start() :]
            if calls := _calls(written.strip(), tools, alone=not without_thinking(before)):
                return ModelAnswer(text=without_thinking(before), calls=calls, usage=answer.usage)
    return answer.model_copy(update={"text": without_thinking(text)})


def without_thinking(text: str) -> str:
    """Strip `<think>` blocks, and all before a closing tag that nothing opened. A tag quoted as code stays."""
    text = _LEADING_THOUGHT.sub("", text)
    kept: list[str] = []
    position, opened = 0, None
    for found in _CODE_OR_TAG.finditer(text):
        if found["code"]:
            continue
        if not found["closing"]:
            opened = found.start() if opened is None else opened
        elif opened is not None:
            kept.append(text[position:opened])
            position, opened = found.end(), None
        elif not kept:  # the chat template wrote the opening tag
            kept.append("")
            position = found.end()
    return "".join([*kept, text[position:]]).strip()


def looks_like_call(text: str, tools: Sequence[Json]) -> bool:
    """Whether the text tries to call a tool, in a form that could not be read."""
    names = "|".join(re.escape(tool["name"]) for tool in tools)
    return bool(
        tools and re.search(rf'<tool_call>|\[TOOL_CALLS\]|(["=>]|\bfunctions\.)({names})\b|\b({names})\(', text)
    )


def _calls(text: str, tools: Sequence[Json], *, alone: bool) -> tuple[Call, ...]:
    """The calls that make up the whole text, or none. With `alone`, one tool's bare arguments count as a call."""
    names = {tool["name"] for tool in tools}
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        pieces = re.split(r'(?<=</tool_call>)\s*(?=<tool_call>)|(?<=\})\n+(?=\{"name")', text)
        written = [each for piece in pieces for each in _functions(_WRAPPING.sub("", piece).strip())]
        if alone and len(written) == 1 and written[0].get("name") not in names:
            [tool] = [tool for tool in tools if _fits(written[0], tool["parameters"])]
            written = [{"name": tool["name"], "arguments": written[0]}]
        if all(each["name"] in names for each in written):
            return tuple(call_from("", {"arguments": each.get("parameters"), **each}) for each in written)
    return ()


def _functions(text: str) -> Iterator[Json]:
    """Read JSON, Qwen's XML, or `name({…})`. Raises ValueError for anything else."""
    if xml := re.fullmatch(r"<function=(\w+)>(.*)</function>", text, re.DOTALL):
        parameters = (part.partition(">") for part in xml[2].split("<parameter=")[1:])
        values = {name: value.rpartition("</parameter>")[0].strip("\n") for name, _, value in parameters}
        yield {"name": xml[1], "arguments": json.dumps(values or read_json(xml[2].strip() or "{}"))}
    elif called := re.fullmatch(r"(\w+)\((\{.*\})\)", text, re.DOTALL):
        yield {"name": called[1], "arguments": read_json(called[2])}
    else:
        value: Any = read_json(text)
        for each in value if isinstance(value, list) else [value]:
            yield each.get("function", each)


def _fits(arguments: Json, schema: Json) -> bool:
    required = set(schema.get("required", ()))
    return bool(required) and required <= arguments.keys() <= schema["properties"].keys()
