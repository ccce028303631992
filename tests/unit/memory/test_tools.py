import re

import pytest

from sakura.agent.tools import ToolError
from sakura.memory import documents
from sakura.memory.documents import list_memory_files
from sakura.memory.tools import MemoryTools
from sakura.ports.snapshots import HeldSnapshot
from sakura.search.embedded import EmbeddedIndex
from sakura.search.finder import Finder
from sakura.settings import Settings
from tests.fakes.storage import held_store

FILES = {
    "secret.md": "outside",
    ".sakura/SAKURA.md": "A shop.",
    ".sakura/memory.md": "Lessons.",
    ".sakura/config.yml": "fail_on: major",
    ".sakura/notes.MD": "Loose notes.",
    ".sakura/rules/money.md": "# Amounts\r\nPrices are whole cents.".encode("utf-16"),
    ".sakura/团队/memory/约定.md": "金额用分。",
    ".sakura/memory/2026-04-20_PR9_aaaaaaa.md": "ninth",
    ".sakura/memory/2026-04-20_PR10_bbbbbbb.md": "tenth",
    ".sakura/memory/2026-04-21_ISSUE2_ccccccc.md": "latest",
    ".sakura/entries/clocks.md": "---\ndescription: Zones\n---\nUse UTC.",
    ".sakura/entries/doubted.md": "---\nconfidence: 0.1\n---\nHush: doubted.",
    ".sakura/entries/stale.md": "---\nevidence: [gone.py]\n---\nHush: stale.",
    ".sakura/entries/broken.md": "---\nconfidence: [\n---\nHush: broken.",
    ".sakura/entries/MEMORY.md": "Hush: an index of all of them.",
}


async def use(tool_name, files=FILES, **arguments):
    memory_files, store = await list_memory_files(HeldSnapshot(files), Settings()), held_store()

    async def opened():
        return memory_files

    finder = Finder(EmbeddedIndex(store.blobs), store, await memory_files.passages(), None)
    [tool] = [tool for tool in MemoryTools(opened, finder.find).tools if tool.name == tool_name]
    return await tool.run(tool.arguments(**arguments))


async def test_documents_are_listed_with_size_and_preview_and_are_the_markdown_that_no_prompt_has_already():
    assert (await use("read_sakura_docs")).splitlines() == [
        "entries/clocks.md (35 bytes): Zones Use UTC.",
        "notes.MD (12 bytes): Loose notes.",
        "rules/money.md (70 bytes): # Amounts Prices are whole cents.",
        "团队/memory/约定.md (15 bytes): 金额用分。",
    ]


async def test_a_search_result_names_its_document_and_heading():
    assert await use("search_project_docs", query="cent") == "[rules/money.md > Amounts]\nPrices are whole cents."


@pytest.mark.parametrize("typed", ["rules/money.md", ".sakura/rules/money.md", "./Rules\\Money", "/rules/money.md"])
async def test_a_document_is_read_however_its_path_is_typed(typed):
    assert await use("read_sakura_docs", doc_path=typed) == "# Amounts\nPrices are whole cents."


@pytest.mark.parametrize("name", ["doubted", "stale", "broken", "MEMORY"])
async def test_an_entry_that_is_held_back_reaches_no_prompt_by_any_tool(name):
    assert "No document matches" in await use("search_project_docs", query="hush")
    assert name not in await use("list_sakura_directory", subdirectory="entries")
    with pytest.raises(ToolError):
        await use("read_sakura_docs", doc_path=f"entries/{name}.md")
    with pytest.raises(ToolError):
        await use("read_sakura_memory", file_name=f"../entries/{name}.md")


@pytest.mark.parametrize("path", ["../secret.md", ".sakura/../secret.md", "rules/../../secret.md", "/secret.md", ".."])
@pytest.mark.parametrize(
    ("tool", "argument"),
    [("read_sakura_docs", "doc_path"), ("list_sakura_directory", "subdirectory"), ("read_sakura_memory", "file_name")],
)
async def test_no_tool_leaves_the_folder(tool, argument, path):
    with pytest.raises(ToolError):
        await use(tool, **{argument: path})


async def test_a_symlink_is_no_document():
    snapshot = HeldSnapshot({".sakura/link.md": "../secret.md"})
    snapshot.files[".sakura/link.md"] = snapshot.files[".sakura/link.md"]._replace(mode="symlink")
    assert (await list_memory_files(snapshot, Settings())).sizes == {}


async def test_a_misspelt_name_gets_the_nearest_one():
    with pytest.raises(ToolError, match=r"Did you mean rules/money\.md"):
        await use("read_sakura_docs", doc_path="rule/mony.md")


async def test_a_folder_shows_its_folders_then_its_files():
    rows = (await use("list_sakura_directory")).splitlines()
    assert rows[:2] == ["entries/ (1 files)", "memory/ (3 files)"]
    assert "SAKURA.md (7 bytes)" in rows


async def test_the_latest_reflections_come_first_or_one_by_name():
    assert re.findall(r"^\w+$", await use("read_sakura_memory", count=2), re.MULTILINE) == ["latest", "tenth"]
    assert (await use("read_sakura_memory", file_name="memory/2026-04-20_PR9_aaaaaaa.md")).endswith("\nninth")


async def test_a_long_document_is_read_page_by_page_to_its_end():
    files = {".sakura/long.md": (text := "".join(f"line {n}\n" for n in range(2000)))}
    pages = [await use("read_sakura_docs", files, doc_path="long.md", page=page) for page in (1, 2, 3)]
    assert "page=2" in pages[0]
    assert "".join(page.partition("\n[Page")[0] for page in pages) == text
    with pytest.raises(ToolError, match="the last is 3"):
        await use("read_sakura_docs", files, doc_path="long.md", page=4)


async def test_thousands_of_reflections_are_listed_in_pages():
    files = {f".sakura/memory/2026-04-20_PR{n}_aaaaaaa.md": "text" for n in range(3000)}
    assert "Page 1 of 30" in await use("list_sakura_directory", files, subdirectory="memory/")


@pytest.mark.parametrize("tool", ["read_sakura_docs", "list_sakura_directory", "read_sakura_memory"])
async def test_a_project_without_the_folder_is_no_error(tool):
    assert (await use(tool, {})).endswith("yet.")


async def test_past_the_limit_of_size_the_largest_documents_are_left_out_of_search(monkeypatch):
    monkeypatch.setattr(documents, "SEARCHED_BYTES", 100)
    memory_files = await list_memory_files(
        HeldSnapshot({".sakura/a.md": "big " * 24, ".sakura/b.md": "small " * 2}), Settings()
    )
    assert memory_files.oversized == [".sakura/a.md"]
    assert [passage.path for passage in await memory_files.passages()] == [".sakura/b.md"]
