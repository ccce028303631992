"""The outcomes in the state store, and the credit that they owe to entries until a memory commit carries it."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from pydantic import Field

from sakura.memory.entries.collection import find_entry
from sakura.memory.entries.entry import Entry
from sakura.memory.entries.track_record import Counts, TrackRecord
from sakura.records import Stored
from sakura.records.runs import Outcome
from sakura.storage.store import DAY, Store

KEEP_SECONDS = 400 * DAY
LATEST = 40


class Credit(Stored):
    """All that one pull request has to say about some entries."""

    number: int
    counts: dict[str, Counts]
    """By the entry's name."""
    dismissed_in: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """The file of each dismissal, by the entry's name. One where the entry has an exception does not count."""


class Studied(Stored):
    """What the `learn` task has read of one pull request. Topics go by their fingerprints."""

    topics: frozenset[str] = frozenset()
    rejections: dict[str, bool] = Field(default_factory=dict)
    """Whether the replies to a finding reject it."""


@dataclass(frozen=True)
class Outcomes:
    store: Store

    async def all(self) -> list[Outcome]:
        """Every outcome, newest first."""
        outcomes = await self.store.scan("outcome/", Outcome)
        return sorted(outcomes.values(), key=lambda outcome: outcome.raised_at, reverse=True)

    async def of(self, number: int) -> list[Outcome]:
        return list((await self.store.scan(f"outcome/{number}/", Outcome)).values())

    async def noteworthy(self) -> list[Outcome]:
        """The latest fixes and dismissals. An ignored finding teaches nothing."""
        return [outcome for outcome in await self.all() if outcome.outcome in ("fixed", "dismissed")][:LATEST]

    async def note(self, number: int, outcomes: Sequence[Outcome]) -> None:
        """Store the outcomes in place of earlier ones for their findings. Noting the same again writes nothing."""
        known = {old.finding.id: old for old in await self.of(number)}
        news, moved = dict[str, Outcome](), set[str]()
        for outcome in outcomes:
            old = known.get(outcome.finding.id)
            if (new := outcome.model_copy(update={"raised_at": (old or outcome).raised_at})) != old:
                news[new.finding.id] = new
            if new.outcome != (old.outcome if old else "open"):
                moved.update(new.finding.memory)
        if moved:  # first, since after a crash it is the outcomes that tell what is left to do
            await self._owe(number, moved, (known | news).values())
        for id_, outcome in news.items():
            await self.store.put(f"outcome/{number}/{id_}", outcome, keep_seconds=KEEP_SECONDS)

    async def recount(self, number: int, names: Collection[str]) -> None:
        """Owe these entries the pull request's credit again, since an exception may now excuse a dismissal."""
        if names:
            await self._owe(number, names, await self.of(number))

    async def _owe(self, number: int, names: Collection[str], outcomes: Collection[Outcome]) -> None:
        acts = {name: _acts(name, outcomes) for name in names}
        counts = {name: Counts.model_validate(Counter(act.outcome for act in acts[name])) for name in names}
        places = {name: tuple(act.finding.path for act in acts[name] if act.outcome == "dismissed") for name in names}

        def add(old: Credit | None) -> Credit:
            old = old or Credit(number=number, counts={})
            return Credit(number=number, counts=old.counts | counts, dismissed_in=old.dismissed_in | places)

        await self.store.update(f"credit/{number}", Credit, add)

    async def owed(self) -> list[Credit]:
        return list((await self.store.scan("credit/", Credit)).values())

    async def mark_paid(self, credits_: Iterable[Credit]) -> None:
        """Delete the credits that were committed. One that has changed since it was read stays owed."""
        state, scope = self.store.state, self.store.scope
        for credit in credits_:
            item = await state.get(scope, f"credit/{credit.number}")
            if item and Credit.model_validate_json(item.value) == credit:
                await state.delete(scope, item.key, over=item.revision)

    async def up_to_date(self, entries: Sequence[Entry]) -> list[Entry]:
        """The entries as the next memory commit will leave them."""
        return credited(entries, await self.owed())

    async def studied(self, number: int) -> Studied:
        return await self.store.get(f"studied/{number}", Studied) or Studied()

    async def mark_studied(self, number: int, *, topics: Iterable[str] = (), rejections: Mapping[str, bool]) -> None:
        def add(old: Studied | None) -> Studied:
            old = old or Studied()
            return Studied(topics=old.topics.union(topics), rejections={**old.rejections, **rejections})

        await self.store.update(f"studied/{number}", Studied, add, keep_seconds=KEEP_SECONDS)


def credited(entries: Sequence[Entry], credits_: Iterable[Credit]) -> list[Entry]:
    """The entries with the credits applied. Credit for an entry that is gone is dropped."""
    by_file = {entry.file: entry for entry in entries}
    for credit in credits_:
        for name, counts in credit.counts.items():
            if entry := find_entry(by_file.values(), name):
                old = (entry.track_record or TrackRecord(start=entry.confidence)).standing_at(entry.confidence)
                excused = sum(map(entry.excepts, credit.dismissed_in.get(name, ())))
                counted = counts.model_copy(update={"dismissed": counts.dismissed - excused})
                if (new := old.counting(credit.number, counted)) != old:
                    by_file[entry.file] = entry.model_copy(update={"track_record": new, "confidence": new.confidence})
    return list(by_file.values())


def _acts(name: str, outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Return an outcome for each thing that people did about an entry. A thumbs-down on a whole review is one."""
    acts = {
        (outcome.outcome, outcome.url if outcome.outcome == "dismissed" else outcome.finding.id): outcome
        for outcome in outcomes
        if name in outcome.finding.memory
    }
    return list(acts.values())
