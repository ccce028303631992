"""What the steps of one review hand to each other."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

from pydantic import Field

from sakura.change.diff import FileDiff
from sakura.graph.change import ChangeGraph
from sakura.memory.entries.entry import Entry
from sakura.records import Record, Stored
from sakura.records.intent import Intent
from sakura.records.review import Dropped, Finding, Withheld
from sakura.review.threads.history import History
from sakura.settings import Settings


class Batch(Record):
    pieces: tuple[FileDiff, ...] = ()
    """The diffs that stand in the prompt. A long file has pieces in several batches."""
    listed: tuple[str, ...] = ()
    """Files that fit no prompt, whose diffs the model must pull."""
    context: str = ""
    """The guides and entries for these files."""
    related: str = ""
    """The call sites of what these files change, and the definitions that they call."""
    suspects: tuple[Finding, ...] = ()
    """Hits of learned checks, which stand only if a second look confirms them."""
    rechecks: tuple[Finding, ...] = ()
    """Open findings whose quote is still there, although the code around it has changed."""

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys([*(piece.path for piece in self.pieces), *self.listed]))


class Plan(Stored):
    """Everything that is decided before the model is called."""

    settings: Settings
    title: str
    description: str
    base: str
    base_ref: str
    head: str
    revision: str
    """Of the snapshot that holds the change."""
    trusted: str
    """The revision that memory and settings come from."""
    diffs: tuple[FileDiff, ...]
    fresh: tuple[str, ...]
    """The files that this run should read."""
    graph: ChangeGraph
    history: History
    entries: tuple[Entry, ...]
    hits: tuple[Finding, ...]
    """From checks, and needing no second look."""
    unchecked: dict[str, str] = Field(default_factory=dict)
    """The files that are too large for a check that applies to them, each with the reason."""
    overran: frozenset[str] = frozenset()
    """The files on which a check took too long."""
    intent: Intent = Intent()
    shared: str = ""
    """The opening of every batch's prompt."""
    batches: tuple[Batch, ...] = ()
    warnings: tuple[str, ...] = ()

    @cached_property
    def by_path(self) -> Mapping[str, FileDiff]:
        return {diff.path: diff for diff in self.diffs}


class Reading(Stored):
    """What came of one batch, or of all of them and the triage."""

    summaries: tuple[str, ...] = ()
    candidates: tuple[Finding, ...] = ()
    """What a batch found, for the triage to judge."""
    findings: tuple[Finding, ...] = ()
    withheld: tuple[Withheld, ...] = ()
    filtered: tuple[Finding, ...] = ()
    unverified: tuple[Finding, ...] = ()
    cleared: tuple[str, ...] = ()
    """The ids of earlier findings that no longer survive a second look."""
    repeated: tuple[str, ...] = ()
    """Those that the model says are still there, whatever became of the claim itself."""
    undecided: tuple[str, ...] = ()
    """Those whose second look failed."""
    unread: dict[str, str] = Field(default_factory=dict)
    dropped: Dropped = Dropped()
    warnings: tuple[str, ...] = ()

    @classmethod
    def failed(cls, paths: Sequence[str], rechecks: Sequence[Finding], reason: str) -> Self:
        undecided = tuple(finding.id for finding in rechecks)
        return cls(unread=dict.fromkeys(paths, reason), undecided=undecided, warnings=() if paths else (reason,))

    def __add__(self, other: Self) -> "Reading":
        return Reading(
            summaries=self.summaries + other.summaries,
            candidates=self.candidates + other.candidates,
            findings=self.findings + other.findings,
            withheld=self.withheld + other.withheld,
            filtered=self.filtered + other.filtered,
            unverified=self.unverified + other.unverified,
            cleared=self.cleared + other.cleared,
            repeated=self.repeated + other.repeated,
            undecided=self.undecided + other.undecided,
            unread=other.unread | self.unread,
            dropped=self.dropped + other.dropped,
            warnings=self.warnings + other.warnings,
        )
