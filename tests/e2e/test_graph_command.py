import pytest

from tests.scenarios.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "shop", {"web.py": "import cart\n", "cart.py": "", "A.java": "class A { B b; }"})


def test_all_lists_every_edge_of_the_working_tree(repo):
    repo.write({"B.java": "class B {}", ".gitignore": "ignored.py", "ignored.py": "import cart"})
    assert repo.sakura("graph", "--all", "--json").json == {
        "edges": [["web.py", "cart.py"]],
        "references": [["A.java", "B.java"]],
        "warnings": [],
    }
    assert repo.sakura("graph", "--all").stdout.count("-->") == 2


def test_a_change_is_drawn_with_its_notes_as_comments(repo):
    repo.branch("feature")
    repo.commit({"cart.py": "import web\n"})
    drawn = repo.sakura("graph").stdout
    assert drawn.startswith("graph TD\n")
    assert "%% New import cycle: `cart.py` → `web.py` → `cart.py`" in drawn

    result = repo.sakura("graph", "--base", "main", "--json").json
    assert result["new_edges"] == [["cart.py", "web.py"]]
    assert result["reach"] == {"cart.py": ["web.py"]}


def test_base_does_not_go_with_all(repo):
    result = repo.sakura("graph", "--all", "--base", "main")
    assert (result.code, result.stdout) == (2, "")
    assert "--base" in result.stderr
