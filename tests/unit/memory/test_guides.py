import pytest

from sakura.memory.guides import nearest_guides, project_knowledge
from sakura.model.tokens import estimate
from sakura.ports.snapshots import HeldSnapshot
from sakura.settings import Settings

ALL = {
    ".sakura/SAKURA.md": "A shop.",
    ".sakura/memory.md": "Mind time zones.",
    "AGENTS.md": "Run make.",
    "CLAUDE.md": "Use uv.",
    ".github/copilot-instructions.md": "No globals.",
}
SMALL = Settings(context_window_tokens=16_000)


class Counting(HeldSnapshot):
    def __init__(self, contents, links=()):
        super().__init__(contents)
        self.reads = 0
        for link in links:
            self.files[link] = self.files[link]._replace(mode="symlink")

    async def read(self, paths):
        self.reads += 1
        return await super().read(paths)


async def test_memory_and_guides_stand_under_one_heading_and_cost_one_read():
    text = await project_knowledge(snapshot := Counting(ALL), Settings())
    assert text.startswith("## Project knowledge")
    assert all(path in text and content in text for path, content in ALL.items())
    assert snapshot.reads == 1


async def test_a_project_with_nothing_to_tell_gets_no_section():
    assert await project_knowledge(Counting({"AGENTS.md": " \n", "README.md": "Hello"}), Settings()) == ""


async def test_with_memory_off_only_the_guides_are_given():
    text = await project_knowledge(Counting(ALL), Settings(sakura_memory={"enabled": False}))
    assert [content for content in ALL.values() if content in text] == ["Run make.", "Use uv.", "No globals."]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb2312"])
async def test_a_file_as_windows_saves_it_reads_like_a_clean_one(encoding):
    saved = await project_knowledge(Counting({"Agents.MD": "金额用分\r\n不用浮点数".encode(encoding)}), SMALL)
    clean = await project_knowledge(Counting({"AGENTS.md": "金额用分\n不用浮点数"}), SMALL)
    assert saved.replace("Agents.MD", "AGENTS.md") == clean


@pytest.mark.parametrize(
    ("files", "links"),
    [
        ({"AGENTS.md": "Run make.\n", "CLAUDE.md": "Run make.\r\n\r\n"}, []),
        ({"AGENTS.md": "Run make.", "CLAUDE.md": "./AGENTS.md"}, ["CLAUDE.md"]),
        ({"AGENTS.md": "CLAUDE.md", "CLAUDE.md": "Run make."}, ["AGENTS.md"]),
        ({"AGENTS.md": "docs/a.md", "CLAUDE.md": "AGENTS.md", "docs/a.md": "Run make."}, ["AGENTS.md", "CLAUDE.md"]),
    ],
)
async def test_a_copy_or_a_link_is_given_once(files, links):
    text = await project_knowledge(Counting(files, links), Settings())
    assert (text.count("Run make."), text.count("<document>")) == (1, 1)


@pytest.mark.parametrize("target", ["../outside.md", "/outside.md", "AGENTS.md"])
async def test_a_link_that_leaves_the_repository_or_loops_gives_nothing(target):
    assert await project_knowledge(Counting({"AGENTS.md": target}, ["AGENTS.md"]), Settings()) == ""


@pytest.mark.parametrize("line", ["A long rule.\n", "金额一律用分。"])
async def test_oversized_files_share_the_budget_and_say_so_while_short_ones_stay_whole(line):
    files = ALL | {".sakura/SAKURA.md": f"1{line}" * 9000, "AGENTS.md": f"2{line}" * 90_000}
    text = await project_knowledge(Counting(files), SMALL)
    assert 16_000 // 8 < estimate(text) <= 16_000 // 6
    assert abs(text.count(f"1{line}") - text.count(f"2{line}")) <= 2
    assert text.count("Cut to fit") == 2
    assert all(short in text for short in ("Mind time zones.", "Use uv.", "No globals."))


async def test_each_path_gets_the_guide_of_every_folder_below_the_root():
    guides = {"AGENTS.md": "root", "api/AGENTS.md": "outer", "api/v2/agents.md": "inner", "文档/AGENTS.md": "中文"}
    text = await nearest_guides(Counting(guides), Settings(), ["api/v2/x/a.py", "api/v2/b.py", "文档/a b.py", "c.py"])
    assert [text.count(f"\n{content}\n") for content in guides.values()] == [0, 1, 1, 1]
    assert await nearest_guides(Counting(guides), Settings(), ["c.py", "apis/d.py"]) == ""


async def test_many_guides_stay_within_their_budget_and_the_busiest_folder_comes_first():
    guides = {f"p{n}/AGENTS.md": f"Rule of p{n}.\n" * 200 for n in range(50)}
    text = await nearest_guides(Counting(guides), SMALL, [*(f"p{n}/a.py" for n in range(50)), "p49/b.py"])
    assert estimate(text) <= 16_000 // 16
    assert "Rule of p49." in text
    assert "44 more folders" in text


async def test_a_guide_that_links_to_the_entries_shows_none_that_is_held_back():
    files = {"CLAUDE.md": ".sakura/entries/MEMORY.md", ".sakura/entries/MEMORY.md": "- quiet: Nobody wants this."}
    assert await project_knowledge(Counting(files, links=["CLAUDE.md"]), Settings()) == ""
