import os
import re

import pytest

from sakura.graph import stoppable as module
from sakura.graph.matching import regex_places
from sakura.graph.stoppable import MOST_OVERRUNS, Overrun, Overruns, stoppable
from sakura.graph.syntax import syntax_errors
from tests.scenarios.graphs import change_of, graph_of

STALLS_SWIFT = " =*" * 3000
STALLS_REGEX = "a" * 60 + "!", "(a+)+$", 1


@pytest.fixture
def short_deadline(monkeypatch):
    monkeypatch.setattr(module, "SECONDS", 0.3)


def test_a_result_or_an_error_comes_back_and_work_goes_on_after_an_overrun(short_deadline):
    with pytest.raises(re.error):
        stoppable(regex_places, "text", "(", 1)
    with pytest.raises(Overrun):
        stoppable(regex_places, *STALLS_REGEX)
    assert stoppable(regex_places, "a\n总计", "计", 1) == [(2, 1)]


async def test_a_folder_of_files_that_overrun_is_given_up_but_other_kinds_are_not(monkeypatch):
    monkeypatch.setattr(module, "SECONDS", 0.05)
    overruns = Overruns()
    jobs = {f"{number}.swift": STALLS_REGEX for number in range(20)} | {"a.py": ("a", "a", 1)}
    assert await overruns.run(regex_places, jobs) == {"a.py": [(1, 0)]}
    assert (len(overruns.paths), len(overruns.left_out)) == (MOST_OVERRUNS, 20)


def test_the_worker_runs_no_code_of_the_folder_that_it_starts_in(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("")
    module._worker.stop()
    assert stoppable(os.path.basename, "a/b") == "b"
    assert not (tmp_path / "ran").exists()


async def test_a_file_that_stalls_the_parser_is_left_out_with_a_warning(short_deadline):
    files = {"slow.swift": STALLS_SWIFT, "a.py": "import b", "b.py": ""}
    whole, change = await graph_of(files), await change_of(files, {"b.py": "x = 1"})
    assert (whole.edges, change.reach) == ([("a.py", "b.py")], {"b.py": ("a.py",)})
    assert whole.warnings == change.warnings
    assert re.fullmatch(r"Parsing took too long.*: slow\.swift", *change.warnings)


@pytest.mark.parametrize(("text", "broken"), [("f(1);\n", False), ("", False), ("f(1;\n", True), ("if (a) { }}", True)])
def test_syntax_errors_are_counted(text, broken):
    assert bool(syntax_errors(text, "javascript")) == broken
