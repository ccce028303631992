"""What a review yields: findings, and the receipt that accounts for every file and token."""

from typing import Literal, get_args

from pydantic import Field

from sakura.records import Record

Severity = Literal["critical", "major", "minor", "suggestion"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
ReviewStatus = Literal["complete", "partial", "failed", "checks_only"]


def at_least(severity: Severity, floor: Severity | Literal["none"]) -> bool:
    return floor != "none" and SEVERITIES.index(severity) <= SEVERITIES.index(floor)


class Finding(Record):
    id: str
    path: str
    line: int
    end_line: int
    severity: Severity
    title: str
    body: str
    suggestion: str | None = None
    """Text that replaces the lines from `line` to `end_line`."""
    memory: tuple[str, ...] = ()
    """The names of the entries that the finding rests on."""
    origin: Literal["model", "check", "secret"] = "model"
    quote: str = ""
    """The lines from `line` to `end_line`, as the file has them, with credentials masked."""
    deleted: bool = False
    """The quote is code that the change removed, and the lines count in the old file."""
    sources: tuple[str, ...] = ()
    """Where the entries in `memory` came from: links to what people said."""
    lead: bool = True
    """False for a finding that stands folded under "Also worth a look". It counts like any other."""
    evident: int | None = None
    """From 0 to 100: how plainly the changed lines show the mistake. None if no model scored it."""
    harm: int | None = None
    """From 0 to 100: what it would cost to merge it."""
    evidence: tuple[str, ...] = ()
    """Other code that the finding rests on, each as `path:first-last`."""

    @property
    def essence(self) -> tuple[str, str, Severity]:
        """The fields that cannot be worked out again once they have changed, as a line number can."""
        return self.path, self.quote, self.severity

    def starting_at(self, line: int) -> "Finding":
        return self.model_copy(update={"line": line, "end_line": line + self.end_line - self.line})


class Withheld(Record):
    """A finding that was not raised, because a maintainer dismissed its kind."""

    finding: Finding
    entry: str


class Waiver(Record):
    """How a person with write access closed a finding."""

    how: Literal["resolved", "thumbs_down", "command", "reply"]
    by: str = ""
    reason: str = ""
    url: str = ""

    @property
    def rejects(self) -> bool:
        """Whether it dismisses the finding. To resolve a thread closes it, and says nothing of who was right."""
        return self.how != "resolved"


class Waived(Waiver):
    """A finding that no longer counts, because a maintainer closed it."""

    finding: Finding


class Dropped(Record):
    """How many of the model's findings were thrown away, by cause."""

    unquoted: int = 0
    refuted: int = 0
    duplicate: int = 0
    filtered: int = 0
    """Under `min_severity`, or in `ignore_paths`."""

    def __add__(self, other: "Dropped") -> "Dropped":
        return Dropped(**{cause: count + getattr(other, cause) for cause, count in self})


class FileReceipt(Record):
    path: str
    status: Literal["reviewed", "unchanged", "skipped", "unread"]
    reason: str | None = None


class Usage(Record):
    model_calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    """None when no call was made, or when a model's prices are unknown."""
    priced_usd: float = 0
    """When only some calls have prices, so that `cost_usd` is None: what those cost."""
    priced_tokens: int = 0
    """The tokens of those calls."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def known_cost(self) -> float | None:
        """What the calls with prices cost. None if there was none."""
        return self.priced_usd if self.priced_tokens else self.cost_usd

    @property
    def unpriced_tokens(self) -> int:
        return self.tokens - self.priced_tokens if self.cost_usd is None else 0

    def __add__(self, other: "Usage") -> "Usage":
        parts = [usage for usage in (self, other) if usage.model_calls or usage.tokens]
        cost = round(sum(usage.known_cost or 0 for usage in parts), 8)
        whole = bool(parts) and all(usage.cost_usd is not None for usage in parts)
        return Usage(
            model_calls=self.model_calls + other.model_calls,
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=cost if whole else None,
            priced_usd=0 if whole else cost,
            priced_tokens=0 if whole else sum(usage.tokens - usage.unpriced_tokens for usage in parts),
        )


class Receipt(Record):
    """A review's result. Its JSON is what `sakura review --json` prints."""

    schema_version: int = Field(default=1, alias="schema")
    status: ReviewStatus
    base: str
    head: str
    summary: str = ""
    findings: tuple[Finding, ...] = ()
    """Every open finding in ranked order, the leading ones first."""
    still_open: tuple[str, ...] = ()
    """The ids of the findings that an earlier review raised. The others are new."""
    files: tuple[FileReceipt, ...] = ()
    graph: str = ""
    reach: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For each changed file, the unchanged files that import it."""
    warnings: tuple[str, ...] = ()
    usage: Usage = Usage()
    fixed: tuple[Finding, ...] = ()
    """Earlier findings that this change has put right."""
    waived: tuple[Waived, ...] = ()
    withheld: tuple[Withheld, ...] = ()
    filtered: tuple[Finding, ...] = ()
    """What `min_severity` left out. Most of these had no second look."""
    unverified: tuple[Finding, ...] = ()
    """What the model claimed, and the second look failed to judge. Their files count as unread."""
    dropped: Dropped = Dropped()

    @property
    def incomplete(self) -> bool:
        return self.status in ("partial", "failed")

    def fails_on(self, floor: Severity | Literal["none"]) -> bool:
        return any(at_least(finding.severity, floor) for finding in self.findings)
