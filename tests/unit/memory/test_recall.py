import pytest

from sakura.memory.recall import recall
from sakura.ports.snapshots import HeldSnapshot
from sakura.settings import Settings
from tests.scenarios.entries import entry_file, learned_file, with_limits


async def recalled(files, settings=None):
    return await recall(HeldSnapshot(files), settings or Settings())


def names(entries):
    return [entry.name for entry in entries]


async def test_a_prompt_names_the_entries_that_apply_to_its_paths():
    memory = await recalled(
        entry_file("billing", "Use Decimal.", paths=["billing/**"])
        | entry_file("web", "No inline styles.", paths=["web/**"])
        | entry_file("everywhere", "Log in English.")
    )

    prompt = memory.prompt(["billing/tax/rates.py"])

    assert prompt.index("name: billing") < prompt.index("Use Decimal.") < prompt.index("name: everywhere")
    assert "inline styles" not in prompt
    assert len(memory.applying(None)) == 3


async def test_an_entry_under_the_least_confidence_reaches_no_prompt():
    memory = await recalled(entry_file("quiet", "A.", confidence=0.29) | entry_file("heard", "B.", confidence=0.3))

    assert names(memory.entries) == ["heard"]
    assert memory.get("quiet") is None


async def test_the_relevant_come_before_the_trusted_and_people_before_sakura():
    memory = await recalled(
        entry_file("person", "Log in English.")
        | learned_file("sakura", "Keep commits small.")
        | entry_file("doubtful", "Sort imports.", confidence=0.4)
        | entry_file("migrations", "数据库迁移 is named by date.", confidence=0.6)
        | entry_file("pinned", "No secrets.", pinned=True)
    )

    assert names(memory.ranked(None, "迁移怎么命名？")) == ["pinned", "migrations", "person", "sakura", "doubtful"]


@pytest.mark.parametrize("budget", [0, 100, 500, 8000])
async def test_a_prompt_stays_within_its_budget_and_holds_whole_entries(budget):
    files = entry_file("long", "word " * 5000)
    for number in range(80):
        files |= entry_file(f"rule-{number}", f"Rule {number}: " + "x" * 100, confidence=0.9)

    prompt = (await recalled(files, with_limits(max_prompt_chars=budget))).prompt(["a.py"])

    assert len(prompt) <= budget
    assert prompt.count("<entry>") == prompt.count("</entry>")
    assert budget < 8000 or prompt.count("<entry>") > 10


async def test_an_entry_whose_evidence_is_all_gone_is_held_back_with_one_read_for_all_evidence():
    class Counting(HeldSnapshot):
        reads = 0

        async def read(self, paths):
            self.reads += 1
            return await super().read(paths)

    here, gone = {"path": "clock.py", "quote": "def utc_now(zone):"}, {"path": "old.py", "quote": "x"}
    snapshot = Counting(
        {"clock.py": "def utc_now(\r\n\tzone\r\n):", "web/a.js": "changed"}
        | entry_file("reformatted", "A.", evidence=[here])
        | entry_file("partly", "B.", evidence=[here, gone])
        | entry_file("folder", "C.", evidence=["web"])
        | entry_file("deleted", "D.", evidence=[gone])
        | entry_file("edited", "E.", evidence=[{"path": "web/a.js", "quote": "original"}])
    )

    memory = await recall(snapshot, Settings())

    assert names(memory.entries) == ["folder", "partly", "reformatted"]
    assert [warning.split()[2] for warning in memory.warnings] == ["deleted", "edited"]
    assert snapshot.reads == 2


async def test_a_broken_entry_is_a_warning_and_stops_no_other():
    memory = await recalled(entry_file("bad", "A.", category="x") | entry_file("good", "B."))

    assert names(memory.entries) == ["good"]
    assert ".sakura/entries/bad.md is broken" in memory.warnings[0]


async def test_a_dismissed_kind_is_shown_as_unwanted_on_its_paths():
    memory = await recalled(learned_file("prints", "Scripts print.", withhold="print calls", paths=["scripts/**"]))

    assert "do not want here: print calls" in memory.prompt(["scripts/a.py"])
    assert memory.prompt(["src/a.py"]) == ""


async def test_nothing_is_recalled_when_memory_is_off():
    off = Settings.model_validate({"sakura_memory": {"enabled": False}})

    assert (await recalled(entry_file("a", "A."), off)).prompt(None) == ""
