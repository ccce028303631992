"""Tentative lessons, exceptions, and the order in time of two entries."""

from datetime import timedelta

import pytest

from sakura.memory.entries.entry import INDEX, SAKURA, Entry, format_entry, parse_entry
from sakura.memory.recall import recall
from sakura.ports.snapshots import HeldSnapshot
from sakura.records import now
from sakura.settings import Settings
from tests.scenarios.entries import entries_of, entry_file, learned_file, with_limits

TENTATIVE = {"confidence": 0.2, "tentative_until": now() + timedelta(days=1)}


@pytest.mark.parametrize("least", [0.3, 0])
async def test_a_tentative_lesson_reaches_no_prompt_and_no_index(least):
    files = learned_file("maybe", "Mock the network.", **TENTATIVE) | entry_file("rule", "Use Decimal.")

    memory = await recall(HeldSnapshot(files), with_limits(min_confidence=least))

    assert [entry.name for entry in memory.entries] == ["rule"]
    assert "maybe" not in (await entries_of(files)).files()[INDEX]


async def test_a_person_makes_it_a_rule_by_its_confidence_or_by_saying_it():
    edited = await entries_of(learned_file("maybe", "Mock the network.", **TENTATIVE | {"confidence": 0.8}))
    said = await entries_of(learned_file("maybe", "Mock the network.", **TENTATIVE))
    said.save(Entry.of(content="Mock the network."), Settings())

    assert [len(entries.confident(Settings())) for entries in (edited, said)] == [1, 1]


async def test_tentative_lessons_and_rules_take_no_room_from_each_other():
    entries, settings = await entries_of(learned_file("rule", "Use Decimal.")), with_limits(max_per_category=1)

    first = entries.save(Entry.of(name="first", content="Mock.", author=SAKURA, **TENTATIVE), settings)
    second = entries.save(Entry.of(name="second", content="Log.", author=SAKURA, **TENTATIVE), settings)
    rule = entries.save(Entry.of(name="newer", content="Use UTC.", author=SAKURA), settings)

    assert (first.evicted, second.evicted.name, rule.evicted.name) == (None, "first", "rule")


async def test_a_lesson_does_not_evict_what_a_guide_states():
    files = learned_file("guide", "Use Decimal.", sources=["CONTRIBUTING.md"]) | learned_file("lesson", "Log.")
    entries = await entries_of(files)

    saved = entries.save(Entry.of(content="Use UTC.", author=SAKURA), with_limits(max_per_category=2))

    assert saved.evicted.name == "lesson"


@pytest.mark.parametrize("written", ["scripts/**", ["scripts/**"], [{"paths": ["scripts/**"], "reason": "By hand."}]])
async def test_an_exception_holds_in_its_place_and_survives_a_rewrite(written):
    memory = await recall(HeldSnapshot(entry_file("log", "Use the logger.", except_in=written)), Settings())
    [entry] = memory.entries

    assert memory.prompt(["scripts/a.py"]) == ""
    assert "does not apply to: scripts/**" in memory.prompt(["scripts/a.py", "app/a.py"])
    assert parse_entry(entry.file, format_entry(entry)) == entry


async def test_two_entries_of_one_day_show_which_is_newer():
    files = entry_file("tabs", "Tabs.", updated_at="2026-04-20T09:00:00Z")
    files |= entry_file("spaces", "Spaces.", updated_at="2026-04-20T09:00:07Z")

    prompt = (await recall(HeldSnapshot(files), Settings())).prompt(None)

    assert "2026-04-20 09:00:00" in prompt
    assert "2026-04-20 09:00:07" in prompt
