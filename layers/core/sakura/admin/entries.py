"""What is shown beside an entry's text: whether it is in use, where it came from, and its record."""

from typing import Literal

from sakura.errors import InputError
from sakura.memory.entries.collection import find_entry, load_entries
from sakura.memory.entries.credit import Outcomes
from sakura.memory.entries.entry import Entry, Evidence, parse_entry
from sakura.memory.entries.track_record import Counts
from sakura.memory.recall import missing_evidence, stale_entries
from sakura.ports.files import Snapshot
from sakura.records import Record
from sakura.records.review import Finding
from sakura.settings import Settings
from sakura.storage.store import Store

EntryState = Literal["in_use", "doubted", "stale", "broken"]


class Ground(Evidence):
    holds: bool


class EntryFacts(Record):
    standing: EntryState
    error: str = ""
    """Why it is broken. Then nothing else is known."""
    confidence: float = 0
    """As the next memory commit will leave it, like `record`."""
    record: Counts = Counts()
    """What people did with the findings that cited it."""
    open_findings: int = 0
    """How many that cite it are still open, and so are not in `record`."""
    learned: bool = False
    author: str = ""
    paths: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    evidence: tuple[Ground, ...] = ()


async def entry_facts(store: Store, snapshot: Snapshot, path: str, text: str, settings: Settings) -> EntryFacts:
    try:
        entry = parse_entry(path, text)
    except InputError as error:
        return EntryFacts(standing="broken", error=str(error))
    gone = await missing_evidence(entry.evidence, snapshot)
    [credited] = await Outcomes(store).up_to_date([entry])
    return EntryFacts(
        standing=_standing(entry, settings, stale=bool(gone) and gone.issuperset(entry.evidence)),
        confidence=credited.confidence,
        record=credited.track_record.counts if credited.track_record else Counts(),
        open_findings=sum(
            _cites(each.finding, entry) for each in await Outcomes(store).all() if each.outcome == "open"
        ),
        learned=entry.learned,
        author=entry.author,
        paths=entry.paths,
        sources=entry.sources,
        evidence=tuple(Ground(**dict(item), holds=item not in gone) for item in entry.evidence),
    )


async def standings(snapshot: Snapshot, settings: Settings) -> dict[str, EntryState]:
    """The state of each entry, by its file."""
    loaded = await load_entries(snapshot)
    stale = await stale_entries(loaded.entries, snapshot)
    found = {entry.file: _standing(entry, settings, stale=entry in stale) for entry in loaded.entries}
    return found | {broken.path: "broken" for broken in loaded.broken}


def _cites(finding: Finding, entry: Entry) -> bool:
    return any(find_entry([entry], name) for name in finding.memory)


def _standing(entry: Entry, settings: Settings, *, stale: bool) -> EntryState:
    if entry.confidence < settings.sakura_memory.entries.min_confidence:
        return "doubted"
    return "stale" if stale else "in_use"
