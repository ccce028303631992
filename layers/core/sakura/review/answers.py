"""What the model hands in at the end of a review, and of a triage."""

from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from sakura.agent.tools import Arguments, Finish, ToolError
from sakura.records.review import Severity

_SEVERITY_WORDS = {"blocker": "critical", "high": "major", "medium": "minor", "low": "suggestion", "nit": "suggestion"}


def _on_our_scale(word: object) -> str:
    plain = str(word).strip().lower()
    return _SEVERITY_WORDS.get(plain, plain)


def _unset_if_unusable(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    """A score or a correction that cannot be read must not cost the finding that it came with."""
    try:
        return validate(value)
    except ValidationError:
        return None


_Grade = Annotated[Severity, BeforeValidator(_on_our_scale)]
_Score = Annotated[Annotated[int, Field(ge=0, le=100)] | None, WrapValidator(_unset_if_unusable)]


class Claim(Arguments):
    """A finding as the model states it, before anything about it was checked."""

    path: str
    line: int = Field(description="In the new file; for removed code, in the old one.")
    quote: str = Field(description="The faulty code, copied exactly, without line numbers.")
    severity: _Grade
    title: str = Field(min_length=1)
    body: str
    end_line: int | None = None
    suggestion: str | None = Field(None, description="Replaces whole lines, from line to end_line, indented.")
    memory: list[str] = Field(default_factory=list, description="Names of the memory entries that this rests on.")
    repeats: str | None = Field(None, description="The id of the earlier finding that this is.")
    evidence: list[str] = Field(default_factory=list, description="Up to 3 short ranges, as path:first-last.")
    evident: _Score = Field(None, description="This and harm: only if asked.")
    harm: _Score = None


class Submitted(Arguments):
    summary: str = ""
    findings: list[Claim]


class Verdict(Arguments):
    finding: int
    reason: str = ""
    keep: bool
    evident: _Score = None
    harm: _Score = None
    rule: bool = Field(False, description="It breaks a written rule of the project.")
    severity: Annotated[_Grade | None, WrapValidator(_unset_if_unusable)] = None
    title: str = ""
    body: str = ""
    withhold: str | None = Field(None, description="The name of the entry that dismisses this kind of finding.")


class Verdicts(Arguments):
    verdicts: list[Verdict]


SUBMIT_REVIEW = Finish("submit_review", "End the review, with all its findings or none.", Submitted)
SUBMIT_VERDICTS = Finish("submit_verdicts", "Hand in a verdict for every finding.", Verdicts)


def verdicts_on(count: int) -> Finish[Verdicts]:
    """The closing call of a triage, which is refused until each of `count` findings has a verdict."""

    async def complete(answer: Verdicts) -> None:
        if missing := set(range(1, count + 1)) - {verdict.finding for verdict in answer.verdicts}:
            raise ToolError(f"Submit again, with a verdict for every finding. These have none: {sorted(missing)}.")

    return replace(SUBMIT_VERDICTS, check=complete, siblings=(SUBMIT_REVIEW,))
