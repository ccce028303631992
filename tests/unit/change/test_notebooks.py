"""Notebooks as their cells' source, in the ways in which they get saved."""

import json

import pytest

from sakura.change.collect import collect
from sakura.change.notebooks import read_notebook
from sakura.ports.snapshots import HeldSnapshot
from sakura.records.forge import ChangedFile, Changes
from sakura.settings import Settings
from tests.scenarios.notebooks import code_cell, notebook

OLD = notebook(code_cell("import cart"), code_cell("a = 1\n\nb = '茶'", plot=1))
CELLS = code_cell("import cart"), code_cell("a = 1\n\nb = '茶'\nc = 3", plot=2)


async def diff_of(old, new):
    base, head = (HeldSnapshot({} if side is None else {"a.IPYNB": side}) for side in (old, new))
    file = ChangedFile(path="a.IPYNB", status="added" if old is None else "deleted" if new is None else "modified")
    [diff] = await collect(Changes(base="b", head="h", revision="h", files=(file,)), base, head, Settings())
    return diff


def changed(diff):
    return [line.sign + line.text for line in diff.lines if line.sign != " "]


@pytest.mark.parametrize(
    "saved",
    [notebook(*CELLS), notebook(*CELLS, indent=2), "\ufeff" + notebook(*CELLS, indent="\t").replace("\n", "\r\n")],
    ids=["Jupyter", "Colab", "Windows"],
)
async def test_a_line_of_source_has_its_number_in_the_file(saved):
    diff = await diff_of(OLD, saved)
    [number] = diff.added_lines
    assert (changed(diff), diff.hunks[0].heading) == (["+c = 3"], "cell 2 (code)")
    assert saved.split("\n")[number - 1].strip() == '"c = 3"'


@pytest.mark.parametrize(
    "saved",
    [
        notebook(*CELLS, indent=None),
        notebook(*({**cell, "source": "".join(cell["source"])} for cell in CELLS)),
        json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": cell["source"]} for cell in CELLS]}]}),
    ],
    ids=["minified", "source as one string", "version 3"],
)
async def test_another_layout_is_read_and_takes_no_comment(saved):
    diff = await diff_of(OLD, saved)
    [number] = diff.added_lines
    assert (changed(diff), diff.anchorable) == (["+c = 3"], False)
    assert read_notebook(saved).text.split("\n")[number - 1] == "c = 3"


async def test_a_new_and_a_deleted_notebook_show_all_their_source():
    source = ["import cart", "a = 1", "", "b = '茶'"]
    assert changed(await diff_of(None, OLD)) == [f"+{line}" for line in source]
    assert changed(await diff_of(OLD, None)) == [f"-{line}" for line in source]


async def test_a_cell_that_stops_being_code_is_a_change():
    diff = await diff_of(notebook(code_cell("check()")), notebook({**code_cell("check()"), "cell_type": "raw"}))
    assert changed(diff) == ["-check()", "+check()"] and not diff.skipped


async def test_new_outputs_alone_are_skipped_and_a_broken_notebook_is_unread():
    assert (
        "only its outputs" in (await diff_of(OLD, OLD.replace('"execution_count": 1', '"execution_count": 9'))).skipped
    )
    assert "not a valid notebook" in (await diff_of(OLD, f"<<<<<<< HEAD\n{OLD}")).unread


def test_a_picture_pasted_into_markdown_is_left_out():
    cell = {"cell_type": "markdown", "source": [f"![plot](data:image/png;base64,{'A' * 5000})"]}
    assert read_notebook(notebook(cell)).text.strip() == "# %% cell 1 (markdown)\n![plot](data:image/png;base64,…)"
