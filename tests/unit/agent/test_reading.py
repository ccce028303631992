import re

import pytest

from sakura.agent.reading import PAGE_TOKENS, reading_tools
from sakura.agent.tools import ToolError
from sakura.model.tokens import estimate
from sakura.ports.files import TreeFile
from sakura.ports.snapshots import HeldSnapshot


@pytest.fixture
def snapshot():
    held = HeldSnapshot(
        {
            "src/cart.py": "def total(items):\r\n    return sum(items)\r\n",
            "src/web/app.ts": "const Total = sum(items)\n",
            "文档/a b.md": "总计 total\n".encode("utf-16"),
            "logo.png": b"\x89PNG\0total",
            "long.txt": "".join(f"这是很长的一行，第 {number} 行\n" for number in range(1, 2001)),
            "min.js": "x" * 50_000 + "needle" + "y" * 50_000,
            "empty.py": "",
            "link": "../outside",
            ".sakura/memory.md": "total",
        }
    )
    held.files["link"] = held.files["link"]._replace(mode="symlink")
    held.files |= {"vendor/lib": TreeFile("abc123", 0, "submodule"), "dump.sql": TreeFile("0", 10**9)}
    return held


async def use(snapshot, name, **arguments):
    tools = reading_tools(snapshot, hidden=lambda path: path.startswith(".sakura/"))
    tool = next(tool for tool in tools if tool.name == name)
    return await tool.run(tool.arguments(**arguments))


@pytest.mark.parametrize("path", ["src/cart.py", "./src/cart.py", "src\\cart.py", "/src/cart.py", "src/web/../cart.py"])
async def test_a_file_is_read_with_line_numbers_however_its_path_is_spelt(snapshot, path):
    expected = "src/cart.py, lines 1-2 of 2\n1 def total(items):\n2     return sum(items)"
    assert await use(snapshot, "read_file", path=path) == expected


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"path": "../outside"}, "outside the repository"),
        ({"path": "src\\..\\..\\outside"}, "outside the repository"),
        ({"path": "link/file"}, "not found"),
        ({"path": "src/../.sakura/memory.md"}, "not found"),
        ({"path": "Cart.py"}, "Did you mean src/cart.py"),
        ({"path": "src"}, "is a folder"),
        ({"path": "dump.sql"}, "1,000,000,000 bytes"),
        ({"path": "src/cart.py", "start_line": 9}, "lines 1 to 2"),
    ],
)
async def test_what_cannot_be_read_gets_advice(snapshot, arguments, advice):
    with pytest.raises(ToolError, match=advice):
        await use(snapshot, "read_file", **arguments)


@pytest.mark.parametrize(
    ("path", "told"),
    [("link", "link to ../outside"), ("vendor/lib", "submodule"), ("logo.png", "binary"), ("empty.py", "empty")],
)
async def test_what_is_not_text_is_described(snapshot, path, told):
    assert told in await use(snapshot, "read_file", path=path)


async def test_following_the_pages_gives_every_line_once(snapshot):
    numbers, start = [], 1
    while start:
        page = await use(snapshot, "read_file", path="long.txt", start_line=start)
        assert estimate(page) < PAGE_TOKENS + 50
        numbers += map(int, re.findall(r"^(\d+) ", page, re.MULTILINE))
        start = next(iter(re.findall(r"start_line=(\d+)", page)), None)
    assert numbers == list(range(1, 2001))


async def test_a_very_long_line_is_cut_and_a_match_in_it_is_shown_in_its_place(snapshot):
    assert len(await use(snapshot, "read_file", path="min.js")) < 5000
    assert re.match(r"min\.js:1: x{100}needley+…", await use(snapshot, "search_in_files", query="needle"))


async def test_a_folder_lists_its_folders_first_and_nothing_hidden(snapshot):
    assert await use(snapshot, "list_directory", path="./src/") == "web/ (1 file)\ncart.py"
    assert ".sakura" not in await use(snapshot, "list_directory")
    with pytest.raises(ToolError, match="not found"):
        await use(snapshot, "list_directory", path=".sakura")


@pytest.mark.parametrize(
    ("arguments", "places"),
    [
        ({"query": "total"}, ["src/cart.py:1", "src/web/app.ts:1", "文档/a b.md:1"]),
        ({"query": "Total"}, ["src/web/app.ts:1"]),
        ({"query": "sum(", "glob": "*.py"}, ["src/cart.py:2"]),
        ({"query": "sum(", "glob": "src/**/*.{py,ts}"}, ["src/cart.py:2", "src/web/app.ts:1"]),
        ({"query": "s.m"}, []),
    ],
)
async def test_search_finds_literal_text_in_text_files(snapshot, arguments, places):
    assert re.findall(r"^(.+:\d+): ", await use(snapshot, "search_in_files", **arguments), re.MULTILINE) == places


async def test_search_says_what_it_left_out(snapshot):
    assert "Not searched" in await use(snapshot, "search_in_files", query="total")
    many = HeldSnapshot({f"{number}.py": "x\n" * 500 for number in range(150)})
    found = await use(many, "search_in_files", query="x")
    assert len(found.splitlines()) == 61
    assert "more matches" in found
    many.whole = False
    assert "Only 100 of 150 files" in await use(many, "search_in_files", query="y")
