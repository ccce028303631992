import pytest

from sakura.agent.tools import ToolError
from sakura.learning.entry_tools import EntryEditor
from sakura.learning.lessons import SaveLesson
from sakura.memory.entries.collection import load_entries
from sakura.ports.snapshots import HeldSnapshot
from sakura.settings import Settings
from tests.scenarios.entries import entries_of, entry_file, learned_file

UTC = "Timestamps in billing must carry a time zone, so call utc_now."
CHECK = {"language": "python", "pattern": "datetime.now()"}


class Editing:
    @classmethod
    async def of(cls, files, **options):
        self, snapshot = cls(), HeldSnapshot(files)
        self.files, self.editor = files, EntryEditor(await load_entries(snapshot), snapshot, Settings(), **options)
        return self

    async def call(self, tool_name, /, **arguments):
        tool = next(tool for tool in self.editor.tools if tool.name == tool_name)
        return await tool.run(tool.arguments.model_validate(arguments))

    async def result(self):
        """The entries by name, as they read after the commit."""
        files = {path: text for path, text in (self.files | self.editor.finish()).items() if text}
        return {entry.name: entry for entry in (await entries_of(files)).entries}


async def test_a_saved_entry_is_sakuras_with_bounded_confidence_and_only_real_sources():
    editing = await Editing.of({}, sources=["pull/1", "pull/1#r7"])

    await editing.call("save_memory", name="utc", content=UTC, confidence=1, sources=["pull/1#r7", "made up"])
    await editing.call("save_memory", name="money", content="Use Decimal.", category="Patterns", confidence=None)

    saved = await editing.result()
    assert (saved["utc"].learned, saved["utc"].confidence, saved["utc"].sources) == (True, 0.9, ("pull/1#r7",))
    assert (saved["money"].category, saved["money"].confidence, saved["money"].sources) == (
        "patterns",
        0.7,
        ("pull/1",),
    )


async def test_a_near_twin_is_updated_and_widened_but_trusted_no_more():
    files = learned_file("utc", UTC, confidence=0.4, paths=["billing/**"], sources=["old"], check=CHECK)
    editing = await Editing.of(files, sources=["new"])

    twin = UTC.replace("must", "must always")
    await editing.call("save_memory", name="aware-times", content=twin, confidence=0.9, paths=["tax/**"])

    [entry] = (await editing.result()).values()
    assert (entry.name, entry.content, entry.confidence, entry.sources) == ("utc", twin, 0.4, ("old", "new"))
    assert (set(entry.paths), entry.check) == ({"billing/**", "tax/**"}, CHECK)


async def test_saying_a_rule_ten_times_changes_nothing():
    editing = await Editing.of(learned_file("utc", UTC, confidence=0.5))

    for number in range(10):
        await editing.call("save_memory", name=f"utc-{number}", content=UTC, confidence=0.9)

    assert editing.editor.changes == []
    assert ".sakura/entries/utc.md" not in editing.editor.finish()


async def test_a_dismissal_is_no_twin_of_the_rule_that_shares_its_words():
    editing = await Editing.of(learned_file("utc", UTC))

    await editing.editor.save(SaveLesson(name="quiet", content=f"Not so: {UTC}", withhold="naive timestamps"))

    assert set(await editing.result()) == {"utc", "quiet"}


@pytest.mark.parametrize("header", [{}, {"author": "@mei"}, {"author": "sakura", "pinned": True}])
async def test_a_persons_or_a_pinned_entry_gains_sources_and_is_neither_reworded_nor_forgotten(header):
    editing = await Editing.of(entry_file("utc", UTC, **header), sources=["new"])

    await editing.call("save_memory", name="utc", content="Local time is fine.", confidence=0.1)
    with pytest.raises(ToolError, match="so it stays"):
        await editing.call("forget_memory", name="utc", reason="Old.")

    entry = (await editing.result())["utc"]
    assert (entry.content, entry.confidence, entry.sources) == (UTC, 1, ("new",))


async def test_evidence_must_be_in_the_repository():
    editing = await Editing.of({"clock.py": "def utc_now(): ..."})

    with pytest.raises(ToolError, match=r"evidence is not in clock\.py"):
        await editing.call("save_memory", name="utc", content=UTC, evidence=[{"path": "clock.py", "quote": "def now"}])
    await editing.call("save_memory", name="utc", content=UTC, evidence=[{"path": "clock.py", "quote": "def utc_now"}])

    assert (await editing.result())["utc"].evidence[0].quote == "def utc_now"


async def test_the_plain_tool_saves_no_check():
    editing = await Editing.of({})

    await editing.call("save_memory", name="utc", content=UTC, check=CHECK)

    assert (await editing.result())["utc"].check is None


TWO = (
    learned_file("a", "Prices are Decimal, never float.", sources=["one"], paths=["cart/**"], confidence=0.5)
    | learned_file("b", "Money is held as a Decimal.", sources=["two"], paths=["tax/**"], confidence=0.6, check=CHECK)
    | learned_file("other", "Log in English.", sources=["three"])
)


async def test_a_merge_keeps_the_sources_paths_and_check_of_both():
    editing = await Editing.of(TWO)

    await editing.call("forget_memory", name="b", reason="The same.", merged_into="a")

    merged = (await editing.result())["a"]
    assert (merged.sources, merged.paths, merged.check) == (("one", "two"), ("cart/**", "tax/**"), CHECK)


async def test_a_merge_that_the_model_does_not_declare_keeps_the_sources_too():
    editing = await Editing.of(TWO)

    await editing.call("forget_memory", name="a", reason="Duplicate.")
    await editing.call("forget_memory", name="other", reason="Transient.")
    await editing.call("save_memory", name="money", content="Hold money and prices as Decimal values.", confidence=0.9)
    await editing.call("forget_memory", name="b", reason="Duplicate.")

    [merged] = (await editing.result()).values()
    assert (merged.sources, merged.confidence) == (("one", "two"), 0.5)


async def test_the_entry_that_took_a_save_cannot_then_be_forgotten():
    editing = await Editing.of(TWO)

    await editing.call("save_memory", name="merged", content="Prices are Decimal, never float.")

    with pytest.raises(ToolError, match="just saved"):
        await editing.call("forget_memory", name="a", reason="Merged.")


@pytest.mark.parametrize(("name", "heir"), [("scripts-print", "logging"), ("logging", "scripts-print")])
async def test_a_merge_cannot_carry_a_dismissal_to_other_paths(name, heir):
    dismissal = learned_file("scripts-print", "Scripts print.", withhold="prints", paths=["scripts/**"])
    editing = await Editing.of(dismissal | learned_file("logging", "Use the logger."))

    with pytest.raises(ToolError, match="withholds"):
        await editing.call("forget_memory", name=name, reason="The same.", merged_into=heir)

    assert [entry.paths for entry in (await editing.result()).values() if entry.withhold] == [("scripts/**",)]
