import pytest

from sakura.agent.tools import ToolError
from sakura.learning.consolidate import edit_limits
from sakura.learning.draft import MemoryDraft
from sakura.learning.draft_tools import editing_tools
from sakura.learning.extract import EDIT_LIMITS
from sakura.ports.snapshots import HeldSnapshot
from sakura.settings import Settings

LESSONS = ".sakura/memory.md"


async def consolidating(files, redoing=None):
    return await MemoryDraft.of(HeldSnapshot(files), {}, edit_limits(Settings()), redoing)


async def test_the_limit_counts_characters_and_a_refusal_says_how_many_to_cut():
    draft = await consolidating({})
    draft.write("memory.md", "记" * 2000)
    with pytest.raises(ToolError, match=r"limit is 2000.*Cut at least 1"):
        draft.write("memory.md", "记" * 2001)
    assert draft.changes == {LESSONS: "记" * 2000}


async def test_an_oversized_file_may_shrink_but_not_grow():
    draft = await consolidating({LESSONS: "start " + "x" * 5000})
    with pytest.raises(ToolError, match="limit"):
        draft.replace("memory.md", "start", "a longer start")
    draft.replace("memory.md", "start ", "")
    assert draft.changes == {LESSONS: "x" * 5000}


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [("one two one", " ", "empty"), ("three", "x", "not in"), ("", "x", "not in"), ("one", "x", "2 times")],
)
async def test_a_replacement_must_be_exact_and_leave_something(old, new, error):
    draft = await consolidating({LESSONS: "one two one"})
    with pytest.raises(ToolError, match=error):
        draft.replace("memory.md", old, new)
    assert draft.changes == {}


async def test_a_file_as_people_save_it_is_edited_in_place():
    draft = await consolidating({".sakura/Memory.MD": "one\r\ntwo\r\n".encode("utf-16")})
    draft.replace("memory.md", "one\ntwo", "three")
    assert draft.changes == {".sakura/Memory.MD": "three\n"}


@pytest.mark.parametrize(
    "path",
    [
        "memory/a.md",
        "rules/../memory/a.md",
        "SAKURA.md",
        "config.yml",
        "entries/a.md",
        "../README.md",
        "rules/a.py",
        "rules/a.md/b.md",
    ],
)
async def test_extraction_writes_markdown_in_its_three_folders_alone(path):
    draft = await MemoryDraft.of(HeldSnapshot({".sakura/rules/a.md": "a"}), {}, EDIT_LIMITS, None)
    with pytest.raises(ToolError, match="Refused"):
        draft.write(path, "text")
    assert draft.changes == {}


async def test_a_link_is_not_edited():
    snapshot = HeldSnapshot({LESSONS: "../NOTES.md"})
    snapshot.files[LESSONS] = snapshot.files[LESSONS]._replace(mode="symlink")
    draft = await MemoryDraft.of(snapshot, {}, edit_limits(Settings()), None)
    with pytest.raises(ToolError, match="link"):
        draft.write("memory.md", "text")


async def test_a_persons_edit_stays_even_if_the_model_writes_over_it():
    first = await consolidating({LESSONS: "kept\nwrong\n"})
    redone = await consolidating({LESSONS: "kept\ntheirs\n"}, first)
    redone.write("memory.md", "kept\nwrong\nours\n")
    assert redone.changes == {LESSONS: "kept\nours\ntheirs\n"}


async def use(draft, name, **arguments):
    tool = next(tool for tool in editing_tools(draft) if tool.name == name)
    return await tool.run(tool.arguments(**arguments))


@pytest.mark.parametrize(
    ("path", "text"),
    [("memory.md", "edited"), (LESSONS, "edited"), ("../memory.md", "the root's"), ("app.py", "code")],
)
async def test_reading_starts_in_the_folder_and_shows_the_edits(path, text):
    draft = await consolidating({LESSONS: "old", "memory.md": "the root's", "app.py": "code"})
    await use(draft, "write_file", path="memory.md", content="edited")
    assert text in await use(draft, "read_file", path=path)


async def test_the_reading_tools_do_not_show_entries():
    draft = await consolidating({".sakura/entries/weak.md": "---\nconfidence: 0.1\n---\ndoubtful"})
    assert "No matches" in await use(draft, "search_in_files", query="doubtful")
