from hypothesis import given
from hypothesis import strategies as st

from sakura.graph.change import graph_change
from sakura.graph.cycles import edges_of, new_cycles
from tests.fakes.storage import held_store
from tests.scenarios.graphs import WatchedSnapshot, change_of, diffs_between

SHOP = {"web.py": "import cart", "cart.py": "import tax, db", "tax.py": "import db", "db.py": "", "log.py": "#"}


def edges(graph):
    return {f"{edge.importer} > {edge.imported}": edge.status for edge in graph.edges}


async def test_a_change_shows_its_new_and_removed_edges_and_who_imports_it():
    graph = await change_of(SHOP, {"cart.py": "import db, coupon", "coupon.py": "import log"})
    assert edges(graph) == {
        "web.py > cart.py": "kept",
        "cart.py > coupon.py": "new",
        "cart.py > tax.py": "removed",
        "coupon.py > log.py": "new",
    }
    assert graph.changed == {"cart.py", "coupon.py"}
    assert graph.reach == {"cart.py": ("web.py",)}
    assert graph.links == [("cart.py", "coupon.py")]


async def test_an_unchanged_file_that_imports_a_deleted_one_is_broken():
    graph = await change_of(SHOP, {"db.py": None, "tax.py": ""})
    assert edges(graph) == {"cart.py > db.py": "broken", "cart.py > tax.py": "kept", "tax.py > db.py": "removed"}
    assert graph.reach["db.py"] == ("cart.py",)


async def test_a_changed_file_that_still_imports_a_deleted_one_is_broken_too():
    graph = await change_of(SHOP, {"tax.py": None, "cart.py": "import tax, db\nx = 1"})
    assert edges(graph)["cart.py > tax.py"] == "broken"


async def test_a_rename_keeps_the_edges_that_followed_it_and_breaks_the_rest():
    graph = await change_of(SHOP, {"db.py": None, "store.py": "", "tax.py": "import store"}, {"store.py": "db.py"})
    assert edges(graph) == {"cart.py > store.py": "broken", "cart.py > tax.py": "kept", "tax.py > store.py": "kept"}


async def test_deleting_a_file_of_a_package_breaks_only_those_who_need_what_is_lost():
    old = {"go.mod": "module s", "db/a.go": "package db\nfunc A() {}", "db/b.go": "package db\nfunc B() {}\nvar C = 1"}
    old |= {f"{name}.go": f'package main\nimport "s/db"\nvar _, _ = db.A, db.{name}' for name in "BC"}
    old |= {"blank.go": 'package main\nimport _ "s/db"'}
    graph = await change_of(old, {"db/b.go": None, "db/a.go": "package db\nfunc A() {}\nfunc B() {}"})
    assert [edge for edge, status in edges(graph).items() if status == "broken"] == ["C.go > db/b.go"]


async def test_a_module_that_becomes_a_package_breaks_nothing():
    graph = await change_of(SHOP, {"cart.py": None, "cart/__init__.py": "pass"})
    assert "broken" not in edges(graph).values()
    assert graph.reach["cart/__init__.py"] == ("web.py",)


async def test_a_change_to_a_build_file_alone_can_move_an_edge():
    config = '{"compilerOptions": {"baseUrl": "%s"}}'
    old = {"tsconfig.json": config % "one", "main.ts": "import 'a'", "one/a.ts": "", "two/a.ts": ""}
    graph = await change_of(old, {"tsconfig.json": config % "two"})
    assert edges(graph) == {"main.ts > one/a.ts": "removed", "main.ts > two/a.ts": "new"}


async def test_a_class_of_the_same_package_is_reached_but_closes_no_cycle():
    graph = await change_of({"A.java": "class A { B b; }", "B.java": "class B {}"}, {"B.java": "class B { A a; }"})
    assert (graph.reach, graph.cycles) == ({"B.java": ("A.java",)}, ())


async def test_a_new_cycle_is_given_by_its_shortest_way_round():
    assert (await change_of(SHOP, {"db.py": "import web"})).cycles == (("db.py", "web.py", "cart.py"),)


async def test_a_cycle_that_was_there_is_not_new_even_after_a_rename():
    old = {"a.py": "import b", "b.py": "import a"}
    graph = await change_of(old, {"a.py": "import c", "b.py": None, "c.py": "import a"}, {"c.py": "b.py"})
    assert graph.cycles == ()


async def test_a_rust_module_may_use_its_parent():
    graph = await change_of({"src/lib.rs": ""}, {"src/lib.rs": "mod a;", "src/a.rs": "use crate::Error;"})
    assert (len(graph.edges), graph.cycles) == (2, ())


async def test_the_base_is_asked_once_and_for_the_changed_files_alone():
    new = SHOP | {"cart.py": "", "tax.py": "import log", "new.py": "import web"}
    base = WatchedSnapshot(SHOP, whole=False)
    await graph_change(diffs_between(SHOP, new), base, WatchedSnapshot(new), held_store())
    assert base.reads == [["cart.py", "tax.py"]]


async def test_of_a_head_that_is_not_whole_only_the_changed_files_are_read():
    new = SHOP | {"tax.py": "import log"}
    base, head = WatchedSnapshot(SHOP, whole=False), WatchedSnapshot(new, whole=False)
    graph = await graph_change(diffs_between(SHOP, new), base, head, held_store())
    assert head.reads == [["tax.py"]]
    assert edges(graph) == {"tax.py > log.py": "new", "tax.py > db.py": "removed"}


def test_a_cycle_may_be_longer_than_the_stack_is_deep():
    chain = {str(n): {str(n + 1)} for n in range(5000)}
    (cycle,) = new_cycles(chain, chain | {"5000": {"0"}})
    assert len(cycle) == 5001


@given(st.sets(st.tuples(st.sampled_from("abcde"), st.sampled_from("abcde")).filter(lambda e: e[0] != e[1])))
def test_cycles_are_reported_exactly_when_there_are_some(pairs):
    imports = {a: {b for start, b in pairs if start == a} for a, _ in pairs}
    closure = set(pairs)
    for _ in range(3):
        closure |= {(a, d) for a, b in closure for c, d in closure if b == c}
    cycles = new_cycles({}, imports)
    assert bool(cycles) == any(a == b for a, b in closure)
    assert all(set(edges_of(cycle)) <= pairs for cycle in cycles)
