import re
from itertools import permutations

from sakura.graph.change import ChangeGraph, Edge, Node
from sakura.graph.mermaid import MAX_CHARACTERS, draw
from sakura.settings import Settings
from tests.scenarios.graphs import change_of


def labels(drawing):
    return set(re.findall(r'\["(.*)"\]', drawing.mermaid))


async def test_status_is_said_in_words_and_trouble_in_notes():
    old = {"web.py": "import cart, old", "cart.py": "", "old.py": "#"}
    drawing = draw(await change_of(old, {"cart.py": "import tax", "tax.py": "import cart", "old.py": None}), Settings())
    assert drawing.mermaid.splitlines()[:9] == [
        "graph TD",
        '    n0["cart.py (changed)"]:::modified',
        '    n1["old.py (deleted)"]:::deleted',
        '    n2["tax.py (added)"]:::added',
        '    n3["web.py"]:::unchanged',
        '    n0 ==>|"new cycle"| n2',
        '    n2 ==>|"new cycle"| n0',
        '    n3 --x|"broken"| n1',
        "    n3 --> n0",
    ]
    assert drawing.notes == [
        "New import cycle: `cart.py` → `tax.py` → `cart.py`",
        "`old.py` is gone, but still imported by `web.py`",
    ]


async def test_max_nodes_keeps_the_most_connected_and_counts_the_rest():
    edits = {"hub.py": "#", "alone.py": "##"} | {f"user{n}.py": f"import hub  # {n}" for n in range(5)}
    drawing = draw(await change_of({}, edits), Settings(pr_dependency_graph_max_nodes=3))
    assert labels(drawing) == {"hub.py (added)", "user0.py (added)", "user1.py (added)"}
    assert drawing.notes == ["Showing the 3 most connected files; 4 left out."]


async def test_an_unchanged_file_that_ties_a_change_together_is_kept():
    graph = await change_of({"db.py": ""}, {f"new{n}.py": "import db" for n in range(9)})
    assert "db.py" in labels(draw(graph, Settings(pr_dependency_graph_max_nodes=4)))


async def test_max_files_limits_the_changed_files_and_drops_their_importers_with_them():
    old = {"a.py": "", "b.py": "", "x.py": "import a", "y.py": "import a", "z.py": "import b"}
    drawing = draw(await change_of(old, {"a.py": "#", "b.py": "#"}), Settings(pr_dependency_graph_max_files=1))
    assert labels(drawing) == {"a.py (changed)", "x.py", "y.py"}
    assert "2 left out" in drawing.notes[0]


async def test_a_document_is_drawn_only_if_something_links_to_it():
    graph = await change_of({}, {"schema.sql": "select 1", "README.md": "Hello"})
    assert draw(graph, Settings()).mermaid == ""
    drawing = draw(graph, Settings(), [("db.py", "schema.sql", "loads")])
    assert labels(drawing) == {"db.py", "schema.sql (added)"}
    assert 'n0 -.->|"loads"| n1' in drawing.mermaid


def test_no_setting_makes_a_graph_too_large_for_github():
    names = [f"{'(文档)/' * 30}{n}.py" for n in range(60)]
    graph = ChangeGraph(
        nodes=[Node(path=name, status="added") for name in names],
        edges=[Edge(importer=a, imported=b, status="new") for a, b in permutations(names, 2)],
    )
    drawing = draw(graph, Settings(pr_dependency_graph_max_nodes=9999, pr_dependency_graph_max_files=9999))
    assert len(drawing.mermaid.encode()) <= MAX_CHARACTERS
    assert 0 < drawing.mermaid.count("==>") < 500
    assert "left out" in drawing.notes[0]


async def test_words_follow_the_output_language():
    assert labels(draw(await change_of({}, {"a.py": "#"}), Settings(output_language="zh-CN"))) == {"a.py (新增)"}
