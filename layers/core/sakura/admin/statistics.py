"""What the reviews cost and what came of them, by day and by repository. Any signed-in user may see this."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from statistics import fmean, median
from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query

from sakura.admin.request import CurrentRequest, new_router
from sakura.admin.runs import logged_runs
from sakura.records import Record, now
from sakura.records.runs import Outcome, Run

_REVIEWED = ("complete", "checks_only", "partial", "failed")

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
    cost_per_review: float | None
    """The mean in US dollars, of the reviews whose models have prices."""
    seconds_per_review: float | None
    """The median."""
    cost: float | None
    """Of all runs whose models have prices, memory work too."""
    tokens: int


class Statistics(Record):
    total: Figures
    by_day: dict[date, Figures]
    """Every UTC day of the period, the earliest first."""
    by_repository: dict[str, Figures]
    repositories: list[str]


@dataclass
class Sample:
    runs: list[Run] = field(default_factory=list)
    outcomes: Counter[str] = field(default_factory=Counter)

    def figures(self) -> Figures:
        reviews = [run for run in self.runs if run.job.kind == "review" and run.status in _REVIEWED]
        seconds = [(run.finished_at - run.started_at).total_seconds() for run in reviews if run.finished_at]
        decided = self.outcomes.total() - self.outcomes["open"]
        return Figures(
            reviews=len(reviews),
            incomplete=sum(run.status in ("partial", "failed") for run in reviews),
            outcomes=self.outcomes,
            acted_on=self.outcomes["fixed"] / decided if decided else None,
            cost_per_review=fmean(costs) if (costs := _costs(reviews)) else None,
            seconds_per_review=median(seconds) if seconds else None,
            cost=sum(costs) if (costs := _costs(self.runs)) else None,
            tokens=sum(run.usage.tokens for run in self.runs),
        )


@router.get("/statistics", summary="Reviews, acted-on rate, cost and time")
async def show_statistics(
    request: CurrentRequest,
    days: Annotated[int, Query(ge=1, le=90)] = 30,
    repository: Annotated[str | None, Query()] = None,
) -> Statistics:
    known = [installed.name for installed in await request.repositories()]
    names = [(await request.repository(repository)).name] if repository else known
    runs, outcomes = await asyncio.gather(
        logged_runs(request, names),
        asyncio.gather(*(request.deployment.store(name).scan("outcome/", Outcome) for name in names)),
    )
    today = now().date()
    total, by_repository = Sample(), defaultdict[str, Sample](Sample)
    by_day = {today - timedelta(days=ago): Sample() for ago in reversed(range(days))}

    def samples(name: str, day: date) -> tuple[Sample, ...]:
        return (total, by_day[day], by_repository[name]) if day in by_day else ()

    for run in runs:
        for sample in samples(run.job.repository, run.started_at.date()):
            sample.runs.append(run)
    for name, kept in zip(names, outcomes, strict=True):
        for outcome in kept.values():
            for sample in samples(name, outcome.raised_at.date()):
                sample.outcomes[outcome.outcome] += 1
    return Statistics(
        total=total.figures(),
        by_day={day: sample.figures() for day, sample in by_day.items()},
        by_repository={name: sample.figures() for name, sample in by_repository.items()},
        repositories=known,
    )


def _costs(runs: list[Run]) -> list[float]:
    return [run.usage.cost_usd for run in runs if run.usage.cost_usd is not None]
