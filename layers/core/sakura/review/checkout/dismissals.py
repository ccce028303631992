"""The findings that were dismissed in a checkout. They stay closed on every branch, and in every scope."""

from collections.abc import Iterable, Sequence

from pydantic import Field

from sakura.records import Stored
from sakura.records.review import Finding, Receipt, Waived, Waiver, at_least
from sakura.review.threads.history import ReviewMark, Standing
from sakura.storage.store import Store

_KEY = "checkout/dismissals"


class Dismissals(Stored):
    all: tuple[Waived, ...] = ()
    standings: dict[str, Standing] = Field(default_factory=dict)

    def waivers(self, findings: Iterable[Finding]) -> dict[str, Waiver]:
        """Return the waivers of the findings, by id. An id names code, so a graver fault there is not covered."""
        by_id = {waived.finding.id: waived for waived in self.all}
        return {
            finding.id: Waiver(how=waived.how, reason=waived.reason)
            for finding in findings
            if (waived := by_id.get(finding.id)) and at_least(waived.finding.severity, finding.severity)
        }

    def added_to(self, mark: ReviewMark, findings: Sequence[Finding]) -> ReviewMark:
        """Return the mark as if these dismissed findings had been raised under it."""
        standings = {f.id: self.standings[f.id] for f in findings if f.id in self.standings}
        return mark.model_copy(update={"listed": (*mark.listed, *findings), "standings": mark.standings | standings})

    def applied_to(self, receipt: Receipt) -> Receipt:
        """Return the receipt with its dismissed findings moved to `waived`."""
        waivers = self.waivers(receipt.findings)
        update = {
            "findings": tuple(finding for finding in receipt.findings if finding.id not in waivers),
            "still_open": tuple(id_ for id_ in receipt.still_open if id_ not in waivers),
            "waived": (
                *receipt.waived,
                *(Waived(finding=f, **dict(waivers[f.id])) for f in receipt.findings if f.id in waivers),
            ),
        }
        return receipt.model_copy(update=update)


async def load_dismissals(store: Store) -> Dismissals:
    return await store.get(_KEY, Dismissals) or Dismissals()


async def keep_dismissal(store: Store, waived: Waived, standing: Standing | None) -> None:
    id_ = waived.finding.id

    def added(old: Dismissals | None) -> Dismissals:
        old = old or Dismissals()
        own = {id_: standing.model_copy(update={"quote": None})} if standing else {}
        others = (other for other in old.all if other.finding.id != id_)
        return Dismissals(all=(*others, waived), standings=old.standings | own)

    await store.update(_KEY, Dismissals, added)
