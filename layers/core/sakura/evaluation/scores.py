"""What a set of replayed reviews adds up to. Every figure has a 95% interval, since the cases are always few."""

import random
from collections.abc import Callable, Sequence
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
    found_leading: tuple[bool, ...] = ()
    """For each known fault, whether a leading finding does."""
    usage: Usage = Usage()
    marking_usage: Usage = Usage()
    failure: str = ""
    """Why the review or its marking is not whole."""

    def leading(self) -> "Marked":
        """The review as if it had only its leading findings."""
        findings = tuple(finding for finding in self.findings if finding.lead)
        right = tuple(finding.id for finding in findings if finding.id in self.right)
        return self.model_copy(update={"findings": findings, "right": right, "found": self.found_leading})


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
        return cls.resampled(values, fmean)

    @classmethod
    def resampled[T](cls, cases: Sequence[T], measure: Callable[[Sequence[T]], float]) -> Self:
        """A measure with a bootstrap interval, seeded so that the same reviews give the same report."""
        if len(cases) < 2:
            return cls(value=round(measure(cases), 6) if cases else None, n=len(cases))
        draw = random.Random(0)
        low, *_, high = quantiles((measure(draw.choices(cases, k=len(cases))) for _ in range(_RESAMPLES)), n=40)
        return cls(value=round(measure(cases), 6), interval=(round(low, 6), round(high, 6)), n=len(cases))


class Accuracy(Record):
    """How well a set of findings matches the known faults."""

    precision: Figure
    """Of the findings, those that name a known fault. A case may hold unlisted faults, so this is a floor."""
    recall: Figure
    f1: Figure
    comments_per_review: Figure

    @classmethod
    def of(cls, reviews: Sequence[Marked]) -> "Accuracy":
        comments = [len(review.findings) for review in reviews]
        found = [hit for review in reviews for hit in review.found]
        return Accuracy(
            precision=Figure.share(sum(len(review.right) for review in reviews), sum(comments)),
            recall=Figure.share(sum(found), len(found)),
            f1=Figure.resampled(reviews if found else (), _f1),
            comments_per_review=Figure.mean(comments),
        )


class Score(Accuracy):
    """The accuracy of all findings, that of the leading ones alone, and the cost."""

    cases: int
    leading: Accuracy
    calls_per_review: Figure
    tokens_per_review: Figure
    cost_usd_per_review: Figure
    """Empty unless every price is known."""

    @classmethod
    def of(cls, reviews: Sequence[Marked]) -> Self:
        priced = sum((review.usage for review in reviews), Usage()).cost_usd is not None
        return cls(
            **dict(Accuracy.of(reviews)),
            cases=len(reviews),
            leading=Accuracy.of([review.leading() for review in reviews]),
            calls_per_review=Figure.mean([review.usage.model_calls for review in reviews]),
            tokens_per_review=Figure.mean([review.usage.tokens for review in reviews]),
            cost_usd_per_review=Figure.mean([review.usage.cost_usd or 0 for review in reviews] if priced else []),
        )


def _f1(reviews: Sequence[Marked]) -> float:
    """F1, where a fault that is named is one hit, and errors are missed faults and findings that name none."""
    hits = sum(sum(review.found) for review in reviews)
    errors = sum(review.found.count(False) + len(review.findings) - len(review.right) for review in reviews)
    return 2 * hits / (2 * hits + errors) if hits else 0
