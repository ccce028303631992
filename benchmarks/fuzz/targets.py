"""Each parser, as a function of one text. It may refuse the text with InputError; any other error is a fault."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sakura.agent.tools import ToolError, read_arguments, salvage
from sakura.change.attributes import Attributes
from sakura.change.patch import BrokenPatch, parse_patch
from sakura.graph.build import build_graph
from sakura.memory.entries.entry import format_entry, parse_entry
from sakura.model.leaks import mended
from sakura.model.messages import Call, ModelAnswer
from sakura.ports.snapshots import HeldSnapshot
from sakura.project.comments import CommentMark
from sakura.review.answers import Submitted, Verdicts
from sakura.review.description.blocks import authors_text, with_blocks
from sakura.review.quotes import Source
from sakura.review.threads.commands import find_command
from sakura.search.passages import PASSAGE_BYTES, passages_of
from sakura.settings.layers import Layers
from sakura.text.lines import lines_of
from sakura.text.markdown import code, defuse, fence, inline, marker, open_fence, plain, read_marker
from sakura.text.yaml import load_yaml
from tests.fakes.storage import held_store

_wait = asyncio.new_event_loop().run_until_complete
_NEIGHBOURS = {
    "src/a.ts": 'import b from "@/b"; import c from "shop/c"; import d from "#d"',
    "src/b.ts": "",
    "src/a.py": "import shop.b",
    "src/shop/b.py": "",
    "a.go": 'package a\nimport "shop/b"',
    "b/b.go": "package b",
    "src/lib.rs": "mod b; use shop::b;",
    "src/b.rs": "",
    "src/A.php": "<?php use Shop\\B;",
    "src/B.php": "<?php namespace Shop; class B {}",
    "A.cs": "using Shop; class A : B {}",
    "a.c": '#include "b.h"',
    "include/b.h": "",
    "lib/a.rb": 'require "b"',
    "Sources/A/a.swift": "import B",
}


def patch(text: str) -> None:
    with suppress(BrokenPatch):
        assert all(line.old or line.new for hunk in parse_patch(text) for line in hunk.lines), "a line has no number"


def gitattributes(text: str) -> None:
    Attributes({".gitattributes": text}).marks("src/generated/api/" + "a" * 60 + ".js")


def entry(text: str) -> None:
    read = parse_entry(path := ".sakura/entries/one.md", text)
    again = parse_entry(path, format_entry(read))
    assert (again.name, again.content, {*again.paths}) == (read.name, read.content, {*read.paths}), "saving changed it"


def settings(text: str) -> None:
    _wait(Layers().resolve(HeldSnapshot({".sakura/config.yml": text})))


def assignment(text: str) -> None:
    Layers.from_environment([text])


def arguments(text: str) -> None:
    call = Call(name="submit", arguments=text)
    call.replayable.encode()
    mended(ModelAnswer(text=text), [{"name": "read", "parameters": {"properties": {}}}])
    for kind in (Submitted, Verdicts):
        salvage(kind, call)
        with suppress(ToolError):
            read_arguments(kind, call).model_dump_json()


def markers(text: str) -> None:
    read_marker(text, "topic", CommentMark)
    assert read_marker(marker("topic", CommentMark(key=text)) + text, "topic", CommentMark) == CommentMark(key=text), (
        "it was not kept"
    )


def description(text: str) -> None:
    once = with_blocks(text, {"summary": "Ours.", "depgraph": "A graph."})
    assert with_blocks(once, {"summary": "Ours.", "depgraph": "A graph."}) == once, "a second write changed it"
    authors_text(once)


def markdown(text: str) -> None:
    assert not open_fence(defuse(text)), "a fence is left open"
    for written in (defuse(text), inline(text), plain(text), code(text), fence(text)):
        assert not re.search(r"<!--\s*sakura", written), "a marker can be forged"


def quotes(text: str) -> None:
    quote, _, file = text.partition("\f")
    span = Source(enumerate(lines_of(file), 1)).find_as_copied(quote, 1)
    assert span is None or 1 <= span.first <= span.last <= len(lines_of(file)), "the quote is outside the file"


def passages(text: str) -> None:
    for passage in passages_of("docs/a.md", text):
        assert len(passage.text.encode()) <= PASSAGE_BYTES, "a passage is too long"
        _ = passage.terms


def graph(text: str, among: dict[str, str]) -> None:
    """The first line names the file."""
    path, _, content = text.partition("\n")
    if re.fullmatch(r"\w+(/\w+)*[\w.-]{1,20}", path[:100]) and len(path) < 100:
        _wait(build_graph(HeldSnapshot(among | {path: content}), held_store()))


TARGETS: dict[str, Callable[[str], object]] = {
    **{each.__name__: each for each in (patch, gitattributes, entry, settings, assignment, arguments, markers)},
    **{each.__name__: each for each in (description, markdown, quotes, passages)},
    "yaml": load_yaml,
    "commands": find_command,
    "manifests": partial(graph, among=_NEIGHBOURS),
    "imports": partial(graph, among={}),
}
