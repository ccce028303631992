"""What people did with the findings that cited an entry, and the rule by which that moves its confidence.

From the starting value, in the order of the pull requests: each fix adds 0.05, up to 1, and each dismissal multiplies
by 0.65. An ignored finding changes nothing.
"""

from collections import Counter
from typing import Any, Self

from pydantic import SerializerFunctionWrapHandler, model_serializer

from sakura.memory.entries.fields import Confidence
from sakura.records import Record

FIX_GAIN = 0.05
DISMISSAL_FACTOR = 0.65


class Counts(Record):
    fixed: int = 0
    dismissed: int = 0
    ignored: int = 0


class Findings(Record):
    """Each finding as the number of its pull request, so that counting a pull request again replaces its part."""

    fixed: tuple[int, ...] = ()
    dismissed: tuple[int, ...] = ()
    ignored: tuple[int, ...] = ()

    @property
    def counts(self) -> Counts:
        return Counts(fixed=len(self.fixed), dismissed=len(self.dismissed), ignored=len(self.ignored))

    @model_serializer(mode="wrap")
    def _without_empty(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in serialise(self).items() if value not in ((), [], {})}


class TrackRecord(Findings):
    """An entry's fixes and dismissals.

    They are kept in its header, so they outlive the state store, and a repeated commit changes nothing.
    """

    start: Confidence
    before_start: Findings = Findings()
    """Those that were counted before a person last set the confidence, and so no longer move it."""

    @property
    def confidence(self) -> float:
        fixed = Counter(self.fixed) - Counter(self.before_start.fixed)
        dismissed = Counter(self.dismissed) - Counter(self.before_start.dismissed)
        confidence = self.start
        for number in sorted(fixed | dismissed):
            confidence = round(min(confidence + FIX_GAIN * fixed[number], 1) * DISMISSAL_FACTOR ** dismissed[number], 3)
        return confidence

    def standing_at(self, confidence: float) -> Self:
        """The record at this confidence. One that the rule does not give was set by someone, and is a new start."""
        if confidence == self.confidence:
            return self
        before = Findings(fixed=self.fixed, dismissed=self.dismissed)
        return self.model_copy(update={"start": confidence, "before_start": before})

    def counting(self, number: int, counts: Counts) -> Self:
        def recounted(outcome: str, count: int) -> tuple[int, ...]:
            return tuple(sorted([other for other in getattr(self, outcome) if other != number] + [number] * count))

        return self.model_copy(update={outcome: recounted(outcome, count) for outcome, count in counts})
