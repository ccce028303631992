"""The shapes in which a job's steps are put together. `runner.py` runs them, and so do the state machines."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from sakura.review.prepare import NextSteps

type StepFunction = Callable[..., Awaitable[NextSteps | None]]
"""Takes the project and the job and, under `ForEachBatch`, the batch's index. It must be safe to run twice."""
type Flow = Step | InOrder | SideBySide | If


@dataclass(frozen=True)
class Step:
    name: str
    """The folder in functions/ whose Lambda runs it, and its `step` in logs and metrics. Once in a job at most."""
    run: StepFunction
    optional: bool = False
    """The job goes on if this step fails."""
    waits_for: tuple[str, ...] = ()
    """Steps of other branches that come first in a single process, whose one receipt tells of them all."""


class InOrder(tuple[Flow, ...]):
    def __new__(cls, *parts: Flow) -> "InOrder":
        return super().__new__(cls, parts)


class SideBySide(tuple[Flow, ...]):
    def __new__(cls, *parts: Flow) -> "SideBySide":
        return super().__new__(cls, parts)


class ForEachBatch(Step):
    """A step that runs for all of a review's batches at once."""


@dataclass(frozen=True)
class If:
    """Runs the flow if the `NextSteps` that an earlier step returned say so."""

    wanted: Literal["go", "summary", "graph", "describe"]
    flow: Flow


def steps_in(flow: Flow) -> Iterator[Step]:
    if isinstance(flow, Step):
        yield flow
    else:
        for part in flow if isinstance(flow, tuple) else [flow.flow]:
            yield from steps_in(part)
