"""Limits on reviews and tokens, which hold however many runs spend at once."""

import time
from dataclasses import dataclass, replace

from pydantic import Field

from sakura.records import Record, Stored, now
from sakura.settings import Settings
from sakura.storage.store import DAY, Store

QUOTAS = "quotas"
"""The scope of the counts that all repositories share. Every review writes here, so no setting lies beside them."""

_KEEP_SECONDS = 3 * DAY


class Hold(Record):
    amount: int
    until: float
    """When it lapses, should its holder have died."""


class Spending(Stored):
    spent: int = 0
    holds: dict[str, Hold] = Field(default_factory=dict)


class ChargedReviews(Stored):
    """The runs that were charged in one day, and whether each was an outsider's."""

    runs: dict[str, bool] = Field(default_factory=dict)


class _Unchanged(Exception):
    """Ends an update with nothing written."""


@dataclass(frozen=True)
class Budget:
    """A limit on tokens. They are held before a request and settled after, so parallel ones cannot overspend."""

    store: Store
    key: str
    limit: int
    refusal: str

    async def left(self) -> int:
        return self.limit - (await self.store.get(self.key, Spending) or Spending()).spent

    async def hold(self, holder: str, wanted: int, seconds: float) -> int | None:
        """Hold what is wanted, or else all that is left. None: wait, for others hold what they may not need."""

        def take(old: Spending | None) -> Spending:
            ledger = old or Spending()
            holds = {name: hold for name, hold in ledger.holds.items() if name != holder and hold.until > time.time()}
            free = self.limit - ledger.spent - sum(hold.amount for hold in holds.values())
            if holds and free < wanted and ledger.spent < self.limit:
                raise _Unchanged
            ours = Hold(amount=max(min(wanted, free), 0), until=time.time() + seconds)
            return Spending(spent=ledger.spent, holds=holds | {holder: ours})

        try:
            ledger = await self.store.update(self.key, Spending, take, keep_seconds=_KEEP_SECONDS)
        except _Unchanged:
            return None
        return ledger.holds[holder].amount

    async def settle(self, holder: str, spent: int) -> None:
        def pay(old: Spending | None) -> Spending:
            ledger = old or Spending()
            others = {name: hold for name, hold in ledger.holds.items() if name != holder}
            return Spending(spent=ledger.spent + spent, holds=others)

        await self.store.update(self.key, Spending, pay, keep_seconds=_KEEP_SECONDS)


def task_budget(store: Store, settings: Settings, run_id: str) -> Budget:
    say, limit = settings.say, settings.max_task_tokens
    refusal = say("This run has used up its {limit:,} tokens (max_task_tokens).", limit=limit)
    return Budget(store, f"quota/run/{run_id}", limit, refusal)


def daily_budgets(store: Store, settings: Settings, outsider: bool) -> list[Budget]:
    """Today's budgets, which every repository of the deployment shares."""
    say, limit = settings.say, settings.daily_tokens
    shared, key = replace(store, scope=QUOTAS), f"quota/tokens/{now().date()}"
    refusal = say("Today's quota of {limit:,} tokens (daily_tokens) is used up. It renews at 00:00 UTC.", limit=limit)
    everyone = Budget(shared, key, limit, refusal)
    if not outsider:
        return [everyone]
    return [
        Budget(shared, f"{key}/outsiders", _share(settings, limit), _outsiders(settings, "daily_tokens")),
        everyone,
    ]


async def charge_review(store: Store, settings: Settings, run_id: str, outsider: bool) -> str | None:
    """Count a review against today's quota, once however often it is asked. Gives the reason if it is refused."""
    say, limit = settings.say, settings.daily_reviews_per_repo
    if await store.get(f"quota/charged/{run_id}", Stored):
        return None
    for budget in reversed(daily_budgets(store, settings, outsider)):
        if await budget.left() <= 0:
            return budget.refusal

    def charge(old: ChargedReviews | None) -> ChargedReviews:
        runs = (old or ChargedReviews()).runs
        if run_id in runs:
            return ChargedReviews(runs=runs)
        if len(runs) >= limit:
            raise _Unchanged(
                say(
                    "Today's quota of {limit:,} reviews of this repository (daily_reviews_per_repo) is used up. "
                    "It renews at 00:00 UTC.",
                    limit=limit,
                )
            )
        if outsider and sum(runs.values()) >= _share(settings, limit):
            raise _Unchanged(_outsiders(settings, "daily_reviews_per_repo"))
        return ChargedReviews(runs=runs | {run_id: outsider})

    try:
        await store.update(f"quota/reviews/{now().date()}", ChargedReviews, charge, keep_seconds=_KEEP_SECONDS)
    except _Unchanged as refusal:
        return str(refusal)
    # The day's list alone would charge a run again when its step is retried after midnight.
    await store.create(f"quota/charged/{run_id}", Stored(), keep_seconds=_KEEP_SECONDS)
    return None


def _share(settings: Settings, limit: int) -> int:
    """The outsiders' share of a limit, rounded down, but never to nothing unless that was asked for."""
    share = round(limit * settings.outsider_quota_share, 6)
    return max(int(share), 1) if share else 0


def _outsiders(settings: Settings, quota: str) -> str:
    say = settings.say
    return say(
        "Authors without write access have used up their share (outsider_quota_share) of today's quota ({quota}). "
        "It renews at 00:00 UTC.",
        quota=quota,
    )
