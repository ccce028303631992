import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sakura.errors import InputError
from sakura.graph.build import build_graph
from sakura.graph.sources import MAX_PARSED_BYTES
from sakura.graph.syntax import language_named, parse
from sakura.ports.snapshots import HeldSnapshot
from tests.fakes.storage import held_store
from tests.scenarios.graphs import WatchedSnapshot, graph_of

FILES = {"a.py": "import b", "b.py": "import c", "c.py": "", "README.md": "import a"}
SUFFIXES = ("py", "ts", "tsx", "js", "vue", "go", "java", "kt", "rs", "cs", "c", "cpp", "rb", "php", "swift")
WORDS = (
    "import from use using mod require require_relative autoload include #include package namespace class module fun"
    " func var const static extern crate super self as a b A B <?php ?> <script> ( ) { } [ ] < > \" ' ` ; : :: . , * ="
    " / \\ # // /* */ _ 文"
)


async def test_a_later_push_reads_only_what_changed_and_loses_the_import_that_was_removed():
    store = held_store()
    await build_graph(HeldSnapshot(FILES), store)
    pushed = WatchedSnapshot(FILES | {"b.py": "pass"})
    assert (await build_graph(pushed, store)).edges == [("a.py", "b.py")]
    assert pushed.reads == [["b.py"]]


async def test_a_cached_file_is_resolved_again_when_others_move():
    store = held_store()
    await build_graph(HeldSnapshot(FILES), store)
    assert (await build_graph(HeldSnapshot({"a.py": "import b", "b/__init__.py": ""}), store)).edges == [
        ("a.py", "b/__init__.py")
    ]


async def test_runs_that_write_the_cache_together_keep_each_others_work():
    store = held_store()
    branches = [{f"{n}.py": f"import m{n}", f"m{n}.py": ""} for n in range(3)]
    await asyncio.gather(*(build_graph(HeldSnapshot(files), store) for files in branches))
    for n, files in enumerate(branches):
        again = WatchedSnapshot(files)
        assert (await build_graph(again, store)).edges == [(f"{n}.py", f"m{n}.py")]
        assert again.reads == []


async def test_a_damaged_cache_is_rebuilt():
    store = held_store()
    first = await build_graph(HeldSnapshot(FILES), store)
    store.blobs.data = {key: data[:-9] for key, data in store.blobs.data.items()}
    assert await build_graph(HeldSnapshot(FILES), store) == first


async def test_files_that_were_not_read_are_still_found_by_their_paths():
    read = {"M.java": "import x.A;", "m.go": 'package m\nimport "s/db"', "src/b.rs": "use crate::c::C;"}
    others = {"j/x/A.java": "class A {}", "db/db.go": "package db", "src/lib.rs": "mod b; mod c;", "src/c.rs": "//"}
    remote = WatchedSnapshot(read | others | {"go.mod": "module s"}, whole=False)
    graph = await build_graph(remote, held_store(), only=read)
    assert graph.edges == [("M.java", "j/x/A.java"), ("m.go", "db/db.go"), ("src/b.rs", "src/c.rs")]
    assert remote.reads == [sorted(read), ["go.mod"]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
async def test_a_file_reads_the_same_however_it_was_saved(encoding):
    sources = {"a.py": "import b\n# é\nimport \\\n c\n", "a.c": '#include "b.h"\n// é\n', "a.rb": "require 'b'\n"}
    files = {path: text.replace("\n", "\r\n").encode(encoding) for path, text in sources.items()}
    graph = await graph_of(files | dict.fromkeys(["b.py", "c.py", "b.h", "b.rb"], ""))
    assert graph.edges == [("a.c", "b.h"), ("a.py", "b.py"), ("a.py", "c.py"), ("a.rb", "b.rb")]


async def test_a_huge_file_keeps_the_imports_at_its_top_and_is_named():
    graph = await graph_of({"big.py": "import a\n" + "#" * MAX_PARSED_BYTES + "\nimport b", "a.py": "", "b.py": ""})
    assert graph.edges == [("big.py", "a.py")]
    assert "big.py" in graph.warnings[0]


@pytest.mark.parametrize("filler", ["(" * 20_000, "{" * 20_000 + "}" * 20_000, "a<" * 20_000], ids=["(", "{}", "<"])
async def test_deep_nesting_loses_no_import(filler):
    heads = {"m.ts": "import './a'", "m.java": "import x.A;", "main.rs": "mod a;", "m.cs": "using X;"}
    files = {"a.ts": "", "A.java": "package x; class A {}", "a.rs": "", "A.cs": "namespace X; class A {}"}
    assert len((await graph_of(files | {path: f"{head}\n{filler}" for path, head in heads.items()})).edges) == 4


@given(st.lists(st.tuples(st.sampled_from(WORDS.split()), st.sampled_from(["", " ", " ", "\n"])), max_size=40))
def test_any_text_gives_edges_between_files_that_exist(words):
    text = "".join(word + gap for word, gap in words)
    files = {f"{name}.{suffix}": text for suffix in SUFFIXES for name in ("a", "b/a")}
    files |= dict.fromkeys(["go.mod", "Cargo.toml", "tsconfig.json", "Makefile", "Package.swift", "setup.py"], text)
    graph = asyncio.run(graph_of(files))
    assert all(graph.dependencies(path) <= files.keys() - {path} for path in files)


async def test_installed_packages_are_not_read():
    assert (await graph_of({"node_modules/x/a.js": "require('./b')", "node_modules/x/b.js": ""})).edges == []


def test_a_language_is_known_by_its_usual_names_and_an_unknown_one_is_refused():
    assert [language_named(name) for name in ("Python", "C++", "ts", "C#")] == ["python", "cpp", "typescript", "csharp"]
    with pytest.raises(InputError, match="cobol"):
        parse("", "cobol")


@pytest.mark.parametrize(
    "files",
    [
        {"a.php": "<?php use \\;"},
        {"a.rb": "module A::\n  B\n  C\nend"},
        {"a.js": "import 'b'", "pnpm-workspace.yaml": "packages:" + "\n" * 60_000},
    ],
    ids=["php", "ruby", "pnpm"],
)
async def test_inputs_that_the_fuzzer_found_give_no_edges(files):
    assert (await graph_of(files)).edges == []
