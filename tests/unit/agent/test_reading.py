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


@pytest.mark.parametrize(
    "path",
    [
        "src/cart.py",
        "Cart.py",
        "lib/cart.py",
        "b/src/cart.py",
        "src/cart",
        "./src/cart.py",
        "src\\cart.py",
        "/src/cart.py",
        "src/web/../cart.py",
    ],
)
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
        ({"path": "src/carts.py"}, "Did you mean src/cart.py"),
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
    assert re.match(
        r"min\.js:1: x{100}needley+…", await use(snapshot, "search_in_files", query="needle", glob="min.js")
    )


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


async def test_a_wrong_path_with_several_matches_is_not_guessed_and_a_closed_file_has_no_stand_in():
    files = HeldSnapshot({"a/x/util.py": "1", "b/y/util.py": "2", "docs/memory.md": "3", ".sakura/memory.md": "4"})
    assert (await use(files, "read_file", path="src/y/util.py")).startswith("b/y/util.py, lines")
    with pytest.raises(ToolError, match=r"Did you mean a/x/util\.py or b/y/util\.py"):
        await use(files, "read_file", path="util.py")
    with pytest.raises(ToolError, match="not found"):
        await use(files, "read_file", path=".sakura/memory.md")


async def test_a_file_can_be_read_as_it_was_before_the_change():
    base = HeldSnapshot({"cart.py": "old", "gone.py": "lost", "x/new.py": "other", ".env": "KEY=1"})
    head = HeldSnapshot({"cart.py": "new", "new.py": "added", "x/gone.py": "other"})
    read = reading_tools(head, hidden=lambda path: path == ".env", base=base)[0]

    async def shown(path, **more):
        return await read.run(read.arguments(path=path, **more))

    assert await shown("cart.py", base=True) == "cart.py before the change, lines 1-1 of 1\n1 old"
    assert (await shown("cart.py")).endswith("1 new")
    for path, base, advice in [
        ("gone.py", False, "base=true"),
        ("new.py", True, "not there"),
        (".env", True, "not found"),
    ]:
        with pytest.raises(ToolError, match=advice):
            await shown(path, base=base)


async def test_search_takes_a_regex_context_and_files_to_exclude():
    files = HeldSnapshot({"a.py": "one\n  def total():\n  def Tax():\nfour\nfive\n", "a_test.py": "def total():\n"})
    found = await use(files, "search_in_files", query=r"def t\w+\(", regex=True, context=1, exclude="*_test.py")
    assert found == "1- one\na.py:2:   def total():\na.py:3:   def Tax():\n4- four"
    with pytest.raises(ToolError, match="no regular expression"):
        await use(files, "search_in_files", query="total(", regex=True)


async def test_a_regex_that_would_run_for_ever_is_stopped(monkeypatch):
    monkeypatch.setattr("sakura.graph.stoppable.SECONDS", 0.2)
    with pytest.raises(ToolError, match=r"takes too long on a\.txt"):
        await use(HeldSnapshot({"a.txt": "a" * 60 + "!"}), "search_in_files", query="(a+)+$", regex=True)


@pytest.mark.parametrize("files", [{f"{n:03}.py": "x\n" * 3 for n in range(50)}, {"one.py": "x\n" * 150}])
async def test_the_pages_of_a_search_give_every_match_once(files):
    pages = [await use(HeldSnapshot(files), "search_in_files", query="x", page=page) for page in (1, 2, 3)]
    places = re.findall(r"^(.+:\d+): ", "\n".join(pages), re.MULTILINE)
    assert len(places) == len(set(places)) == 150
    assert ["page=" in page for page in pages] == [True, True, False]


@pytest.mark.parametrize(
    ("glob", "searched"),
    [("", ["app.js"]), ("*.js", ["app.js"]), ("locales/**", ["locales/de.json"]), ("*.min.js", ["app.min.js"])],
)
async def test_search_skips_minified_generated_and_locale_files_unless_they_are_named(glob, searched):
    files = HeldSnapshot(dict.fromkeys(["app.js", "app.min.js", "locales/de.json", "yarn.lock"], "total"))
    found = await use(files, "search_in_files", query="total", glob=glob)
    assert re.findall(r"^(.+):1: ", found, re.MULTILINE) == searched
    assert ("Skipped, as minified, generated or locale files: app.min.js" in found) == (searched == ["app.js"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
async def test_search_finds_a_word_however_its_file_was_saved(encoding):
    files = HeldSnapshot({"a.py": "# 这个函数计算购物车里所有商品的总价格\r\ntotal = 1\r\n".encode(encoding)})
    assert await use(files, "search_in_files", query="total") == "a.py:2: total = 1"
    assert (await use(files, "search_in_files", query="购物车")).startswith("a.py:1: # 这个")


async def test_excerpts_with_context_are_set_apart():
    files = {"a.py": "one\nhit\n", "b.py": "zero\nhit\n"}
    found = await use(HeldSnapshot(files), "search_in_files", query="hit", context=1)
    assert found == "1- one\na.py:2: hit\n--\n1- zero\nb.py:2: hit"
