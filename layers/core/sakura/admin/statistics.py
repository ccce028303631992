"""What the reviews cost and what came of them, by day and by repository. Any signed-in user may see this."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from statistics import fmean, median
from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query

from sakura.admin.request import CurrentRequest, new_router
from sakura.records import Record, now
from sakura.records.runs import Outcome, Run
from sakura.storage.runs import Runs
from sakura.storage.store import Store

_REVIEWED = ("complete", "checks_only", "partial", "failed")
_PAGE = 1000

router = new_router()


class Figures(Record):
    reviews: int
    """Those that ran to an end. Skipped, refused and superseded ones do not count."""
    incomplete: int
    """Of these, the partial and the failed."""
    outcomes: dict[str, int]
    """Of the findings raised in the period."""
    acted_on: float | None
    """The share that was fixed, of the findings that are no longer open."""
    acted_on_leading: float | None
    """The same, of the findings that led their reviews."""
    acted_on_folded: float | None
    """And of those that stood folded in a review's body."""
    cost_per_review: float | None
    """The mean in US dollars, of the reviews with a known cost."""
    unpriced_reviews: int
    """How many have tokens that `cost_per_review` does not cover."""
    seconds_per_review: float | None
    """The median."""
    cost: float | None
    """Of all calls whose models have prices, memory work too."""
    tokens: int
    unpriced_tokens: int
    """Of these, the ones that `cost` does not cover."""


class Statistics(Record):
    total: Figures
    by_day: dict[date, Figures]
    """Every UTC day of the period, the earliest first."""
    by_repository: dict[str, Figures]
    repositories: list[str]


@dataclass
class Sample:
    runs: list[Run] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)

    def figures(self) -> Figures:
        reviews = [run for run in self.runs if run.job.kind == "review" and run.status in _REVIEWED]
        seconds = [(run.finished_at - run.started_at).total_seconds() for run in reviews if run.finished_at]
        return Figures(
            reviews=len(reviews),
            incomplete=sum(run.status in ("partial", "failed") for run in reviews),
            outcomes=Counter(each.outcome for each in self.outcomes),
            acted_on=_acted_on(self.outcomes),
            acted_on_leading=_acted_on([each for each in self.outcomes if each.finding.lead]),
            acted_on_folded=_acted_on([each for each in self.outcomes if not each.finding.lead]),
            cost_per_review=fmean(costs) if (costs := _costs(reviews)) else None,
            unpriced_reviews=sum(bool(run.usage.unpriced_tokens) for run in reviews),
            seconds_per_review=median(seconds) if seconds else None,
            cost=sum(costs) if (costs := _costs(self.runs)) else None,
            tokens=sum(run.usage.tokens for run in self.runs),
            unpriced_tokens=sum(run.usage.unpriced_tokens for run in self.runs),
        )


@router.get("/statistics", summary="Reviews, acted-on rate, cost and time")
async def show_statistics(
    request: CurrentRequest,
    days: Annotated[int, Query(ge=1, le=90)] = 30,
    repository: Annotated[str | None, Query()] = None,
) -> Statistics:
    known = [installed.name for installed in await request.repositories()]
    names = [(await request.repository(repository)).name] if repository else known
    today = now().date()
    total, by_repository = Sample(), defaultdict[str, Sample](Sample)
    by_day = {today - timedelta(days=ago): Sample() for ago in reversed(range(days))}
    periods = await asyncio.gather(*(_since(request.deployment.store(name), min(by_day)) for name in names))

    def samples(name: str, day: date) -> tuple[Sample, ...]:
        return (total, by_day[day], by_repository[name]) if day in by_day else ()

    for name, period in zip(names, periods, strict=True):
        for run in period.runs:
            for sample in samples(name, run.started_at.date()):
                sample.runs.append(run)
        for outcome in period.outcomes:
            for sample in samples(name, outcome.raised_at.date()):
                sample.outcomes.append(outcome)
    return Statistics(
        total=total.figures(),
        by_day={day: sample.figures() for day, sample in by_day.items()},
        by_repository={name: sample.figures() for name, sample in by_repository.items()},
        repositories=known,
    )


async def _since(store: Store, day: date) -> Sample:
    """Read a repository's runs since a day, and the outcomes on their pull requests."""
    # A review that began before midnight may have raised its findings after.
    start = datetime.combine(day, time(), UTC) - timedelta(hours=6)
    runs = [run async for run in Runs(store).timeline.newest(_PAGE, since=start)]
    numbers = {run.job.number for run in runs if run.job.kind in ("review", "closed")}
    kept = await asyncio.gather(*(store.scan(f"outcome/{number}/", Outcome) for number in numbers))
    return Sample(runs, [outcome for each in kept for outcome in each.values()])


def _acted_on(outcomes: list[Outcome]) -> float | None:
    decided = [each.outcome == "fixed" for each in outcomes if each.outcome != "open"]
    return fmean(decided) if decided else None


def _costs(runs: list[Run]) -> list[float]:
    return [run.usage.known_cost for run in runs if run.usage.known_cost is not None]
