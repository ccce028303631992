import pytest

from sakura.errors import InputError
from sakura.memory.entries.collection import Entries
from sakura.memory.entries.entry import INDEX, Entry
from sakura.memory.folder import check_path
from sakura.settings import Settings
from tests.scenarios.entries import entries_of, entry_file, learned_file, with_limits


def save(entries, content, settings=None, **fields):
    return entries.save(Entry.of(content=content, **fields), settings or Settings())


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("Aware Datetimes", "aware-datetimes"),
        ("时间必须带时区", "时间必须带时区"),
        ("../../etc/passwd", "etc-passwd"),
        ("MEMORY", "memory-2"),
        ("con", "con-entry"),
        ("???", "entry"),
        ("长" * 300, "长" * 48),
    ],
)
def test_a_name_becomes_a_safe_file_name(name, file):
    entry = save(Entries([]), "A fact.", name=name).entry

    assert check_path(entry.file) == f".sakura/entries/{file}.md"
    assert entry.name == name


async def test_different_entries_never_share_a_file():
    entries = await entries_of(entry_file("C-Style", "By hand.", name="by hand"))
    save(entries, "One.", name="C++ style")
    save(entries, "Two.", name="C# style")
    save(entries, "The same seven words start both texts, but one.")
    save(entries, "The same seven words start both texts, but two.")

    assert len({entry.file.lower() for entry in entries.entries}) == 5
    assert len({entry.name for entry in entries.entries}) == 5


async def test_saving_a_name_again_updates_what_was_given_and_keeps_the_rest():
    header = {"tags": ["style"], "sources": ["a"], "confidence": 0.8, "created_at": "2026-01-01", "owner": "web"}
    entries = await entries_of(entry_file("width", "Lines are 80 wide.", description="80 columns", **header))

    saved = save(entries, "Lines are 100 wide.", name="Width", sources=["b"])

    [entry] = (await entries_of(entries.files())).entries
    assert not saved.created
    assert (entry.name, entry.content, entry.description) == ("width", "Lines are 100 wide.", "")
    assert (entry.tags, entry.sources, entry.confidence) == (("style",), ("a", "b"), 0.8)
    assert "owner: web" in entries.files()[entry.file]
    assert entry.created_at.month == 1
    assert entry.updated_at > entry.created_at


async def test_a_person_who_repeats_a_quiet_learned_entry_makes_it_theirs_and_heard():
    entries = await entries_of(learned_file("width", "Lines are 100 wide.", confidence=0.1))

    save(entries, "lines are  100 wide")

    [entry] = entries.entries
    assert (entry.name, entry.confidence, entry.learned) == ("width", 1, False)


def test_sixty_adds_to_one_category_leave_the_newest_fifty():
    entries = Entries([])
    save(entries, "Elsewhere.", category="issues")

    evicted = [save(entries, f"Rule {number}.").evicted for number in range(60)]

    assert [entry.content for entry in entries.entries] == ["Elsewhere.", *(f"Rule {n}." for n in range(10, 60))]
    assert [entry.content for entry in evicted if entry] == [f"Rule {number}." for number in range(10)]


async def test_eviction_takes_the_least_recently_updated_and_never_a_pinned_entry():
    entries = await entries_of(
        entry_file("pinned", "A.", pinned=True, updated_at="2020-01-01")
        | entry_file("refreshed", "B.", created_at="2021-01-01", updated_at="2026-01-01")
        | entry_file("old", "C.", updated_at="2022-01-01")
    )

    assert save(entries, "D.", with_limits(max_per_category=3)).evicted.name == "old"
    assert entries.files()[".sakura/entries/old.md"] is None


async def test_sakura_evicts_only_its_own_entries():
    entries = await entries_of(
        entry_file("by-hand", "A.", updated_at="2020-01-01") | learned_file("learned", "B.", updated_at="2026-01-01")
    )

    assert save(entries, "C.", with_limits(max_per_category=2), author="sakura").evicted.name == "learned"


async def test_a_category_with_nothing_to_evict_refuses_and_stays_as_it_was():
    entries = await entries_of(entry_file("by-hand", "A.", author="Mei"))

    with pytest.raises(InputError, match="none may be evicted"):
        save(entries, "B.", with_limits(max_per_category=1), author="sakura")
    assert [entry.name for entry in entries.entries] == ["by-hand"]


async def test_a_broken_entry_is_reported_and_never_deleted_or_overwritten():
    huge = {".sakura/entries/huge.md": "x" * 200_000}
    entries = await entries_of(entry_file("utc", "A.", confidence="high") | entry_file("fine", "B.") | huge)

    save(entries, "C.", name="utc")

    assert [path for path, _ in entries.broken] == [".sakura/entries/huge.md", ".sakura/entries/utc.md"]
    assert set(entries.files()) == {".sakura/entries/utc-2.md", INDEX}
    with pytest.raises(InputError, match="mend or delete it by hand"):
        entries.forget("huge")


def test_a_text_too_large_to_be_read_back_is_refused():
    with pytest.raises(InputError, match="at most 100,000 bytes"):
        save(Entries([]), "x" * 100_000)


async def test_a_copied_file_goes_by_its_own_name():
    entries = await entries_of(entry_file("a-copy", "B.", name="utc") | entry_file("utc", "A.", name="utc"))

    assert {entry.name: entry.content for entry in entries.entries} == {"utc": "A.", "a-copy": "B."}


async def test_forgetting_an_unknown_name_suggests_the_nearest():
    entries = await entries_of(entry_file("aware-datetimes", "A."))

    with pytest.raises(InputError, match="did you mean 'aware-datetimes'"):
        entries.forget("aware-datetime")


async def test_the_index_is_rebuilt_from_the_entries_and_only_when_it_differs():
    files = entry_file("时区 (1)", "Use [UTC](x).\nAlways.") | {INDEX: "- [gone](gone.md)"}

    rebuilt = (await entries_of(files)).files()

    assert rebuilt[INDEX].endswith("- [时区 (1)](时区%20%281%29.md) (conventions): Use \\[UTC\\](x). Always.\n")
    assert "gone" not in rebuilt[INDEX]
    assert (await entries_of(files | rebuilt)).files() == {}


def test_the_index_stops_at_200_lines_and_says_so():
    entries = Entries([])
    for number in range(230):
        save(entries, f"Rule {number}.", with_limits(max_per_category=500))

    lines = entries.files()[INDEX].splitlines()

    assert len(lines) == 200
    assert lines[-1].startswith("Cut at 200 lines: 36 older")
    assert any("Rule 229." in line for line in lines)
