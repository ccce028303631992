"""What a set of replayed reviews adds up to. Every figure has a 95% interval, since the cases are always few."""

import random
from collections.abc import Sequence
from math import sqrt
from statistics import fmean, quantiles
from typing import Self

from sakura.records import Record
from sakura.records.review import Finding, Usage

_Z = 1.96
_RESAMPLES = 2000


class Marked(Record):
    """One review of one case."""

    findings: tuple[Finding, ...] = ()
    right: tuple[str, ...] = ()
    """The ids of the findings that name a known fault."""
    found: tuple[bool, ...] = ()
    """For each known fault, whether one does."""
    usage: Usage = Usage()
    marking_usage: Usage = Usage()
    failure: str = ""
    """Why the review or its marking is not whole."""


class Figure(Record):
    value: float | None = None
    interval: tuple[float, float] | None = None
    n: int = 0

    @classmethod
    def share(cls, hits: int, n: int) -> Self:
        """A proportion with Wilson's interval, which holds for small counts and for 0% or 100%."""
        if not n:
            return cls()
        centre, spread = hits + _Z**2 / 2, _Z * sqrt(hits * (n - hits) / n + _Z**2 / 4)
        low, high = (round((centre + sign * spread) / (n + _Z**2), 4) for sign in (-1, 1))
        return cls(value=round(hits / n, 4), interval=(abs(low), high), n=n)

    @classmethod
    def mean(cls, values: Sequence[float]) -> Self:
        """A mean with a bootstrap interval, seeded so that the same reviews give the same report."""
        if len(values) < 2:
            return cls(value=next(iter(values), None), n=len(values))
        draw = random.Random(0)
        low, *_, high = quantiles((fmean(draw.choices(values, k=len(values))) for _ in range(_RESAMPLES)), n=40)
        return cls(value=round(fmean(values), 6), interval=(round(low, 6), round(high, 6)), n=len(values))


class Score(Record):
    cases: int
    precision: Figure
    """Of the findings, those that name a known fault. A case may hold unlisted faults, so this is a floor."""
    recall: Figure
    comments_per_review: Figure
    tokens_per_review: Figure
    cost_usd_per_review: Figure
    """Empty unless every price is known."""

    @classmethod
    def of(cls, reviews: Sequence[Marked]) -> Self:
        comments = [len(review.findings) for review in reviews]
        found = [hit for review in reviews for hit in review.found]
        priced = sum((review.usage for review in reviews), Usage()).cost_usd is not None
        return cls(
            cases=len(reviews),
            precision=Figure.share(sum(len(review.right) for review in reviews), sum(comments)),
            recall=Figure.share(sum(found), len(found)),
            comments_per_review=Figure.mean(comments),
            tokens_per_review=Figure.mean([review.usage.tokens for review in reviews]),
            cost_usd_per_review=Figure.mean([review.usage.cost_usd or 0 for review in reviews] if priced else []),
        )
