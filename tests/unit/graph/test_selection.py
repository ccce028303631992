import pytest

from sakura.graph.change import graph_change
from sakura.graph.sources import Outlines
from sakura.ports.snapshots import HeldSnapshot
from tests.fakes.storage import held_store
from tests.scenarios.graphs import change_of, diffs_between

PROJECTS = {
    "python": {
        "shop/__init__.py": "",
        "shop/db/__init__.py": "from .rows import Row",
        "shop/db/rows.py": "from . import Base",
        "shop/web.py": "from shop.db import (\n  rows,\n)",
        "tests/test_a.py": "import shop.db".encode("utf-16"),
    },
    "typescript": {
        "package.json": '{"workspaces": ["packages/*"]}',
        "tsconfig.json": '{"compilerOptions": {"paths": {"~money": ["packages/a/src/cents.ts"]}}}',
        "packages/a/package.json": '{"name": "@shop/core", "main": "src/index.ts"}',
        "packages/a/src/index.ts": "export * from './cents.js'",
        "packages/a/src/cents.ts": "import '.'; import style from './look.css'",
        "packages/a/src/look.css": "a {}",
        "web/page.tsx": "import '@shop/core'; import(/* lazy */ '~money')",
    },
    "jvm": {
        "a/Cart.java": "package a; import b.*; import util.TextKt; class Cart { Item item; }",
        "a/Item.java": "package a; class Item {}",
        "b/Tax.java": "package b; import a.Cart; class Tax {}",
        "Text.kt": "package util\nfun shout() {}",
        "Main.kt": "import util.shout",
    },
    "go": {
        "go.mod": "module s",
        "db/a.go": "package db\nfunc A() { B() }",
        "db/b.go": "package db\nfunc B() {}",
        "cmd/main.go": 'package main\nimport x "s/db"\nvar _ = x.A',
    },
    "csharp": {
        "Usings.cs": "global using Lib;",
        "Use.cs": "using Shop.Unused; class Use { T t; }",
        "T.cs": "namespace Lib; class T {}",
        "U.cs": "namespace Shop.Unused; class U {}",
    },
    "ruby": {
        "lib/shop.rb": "require 'shop/tax'\nmodule Shop\n  autoload :LineItem\nend",
        "lib/shop/tax.rb": "Shop::LineItem.new",
        "lib/shop/line_item.rb": "module Shop\n  class LineItem; end\nend",
    },
    "php": {
        "a.php": "<?php use Shop\\CART; require 'c.php';",
        "b.php": "<?php namespace Shop; class Cart {}",
        "c.php": "1",
    },
    "c": {
        "Makefile": "CFLAGS = -Ib",
        "m.c": "#include <x.h>",
        "a/x.h": "int a;",
        "b/x.h": '#include "t.def"',
        "t.def": "1",
    },
    "rust": {"src/lib.rs": "mod a; pub struct E;", "src/a.rs": 'use super::E; include_str!("../q.sql");', "q.sql": "1"},
}


def count_as_large(monkeypatch):
    monkeypatch.setattr("sakura.graph.selection.SMALL_REPOSITORY", 0)


@pytest.mark.parametrize("language", PROJECTS)
async def test_parsing_only_what_a_search_picks_gives_the_same_graph_as_parsing_everything(language, monkeypatch):
    files = PROJECTS[language]
    changes = [
        change
        for path, text in files.items()
        for change in [(files, {path: None}), (files | {path: ""}, {path: text}), (without(files, path), {path: text})]
    ]
    whole = [await change_of(*change) for change in changes]
    count_as_large(monkeypatch)
    assert [await change_of(*change) for change in changes] == whole
    assert sum(bool(graph.edges) for graph in whole) > len(files)


def without(files, path):
    return {other: text for other, text in files.items() if other != path}


async def test_a_large_repository_has_only_the_files_parsed_that_name_what_changed():
    old = {f"other_{number}.py": f"import other_{number + 1}" for number in range(300)}
    old |= {"cart.py": "", "till.py": "import cart", "Cart.java": "class Cart {}"}
    new, store = HeldSnapshot(old | {"cart.py": "x = 1"}), held_store()
    graph = await graph_change(diffs_between(old, old | {"cart.py": "x = 1"}), HeldSnapshot(old), new, store)
    assert graph.reach == {"cart.py": ("till.py",)}
    cached = await Outlines(store).of(new, dict.fromkeys(new.files, "python"), read=())
    assert sorted(cached) == ["cart.py", "till.py"]


async def test_a_cycle_is_followed_through_files_that_name_nothing_changed(monkeypatch):
    count_as_large(monkeypatch)
    chain = {f"m{number}.py": f"import m{number + 1}" for number in range(5)} | {"m5.py": ""}
    assert (await change_of(chain, {"m5.py": "import m0"})).cycles == (("m5.py", *list(chain)[:5]),)
    tangled = chain | {"m5.py": "import x", "x.py": "import y", "y.py": "import m4"}
    assert (await change_of(tangled, {"m5.py": "import x, m4"})).cycles == ()
