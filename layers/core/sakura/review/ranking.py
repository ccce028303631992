"""Which findings lead, and in what order all of them stand."""

from collections.abc import Iterable, Mapping

from sakura.change.anchors import anchor
from sakura.change.diff import FileDiff
from sakura.records.review import SEVERITIES, Finding, Severity

EVIDENT = 70
VERY_HARMFUL = 80
"""The marks of prompts/scores.jinja from which a finding leads."""
BOTH = 140
"""The sum from which it leads too, so that falling just short of both marks does not fold it."""

_WEIGHT_UNSCORED: dict[Severity, int] = {"critical": 200, "major": 150, "minor": 100, "suggestion": 50}


def scored(finding: Finding, evident: int | None, harm: int | None, *, breaks_rule: bool = False) -> Finding:
    """The finding with its scores, and leading or folded by them. Nothing is folded for want of a score."""
    stands_out = evident is None or harm is None or evident >= EVIDENT or harm >= VERY_HARMFUL or evident + harm >= BOTH
    breaks_rule = breaks_rule or bool(finding.memory)
    # What a team has written down is not for a model to wave through as a suggestion. A check has its own severity.
    waved_through = breaks_rule and finding.severity == "suggestion" and finding.origin == "model"
    update = {
        "evident": evident,
        "harm": harm,
        "lead": stands_out or breaks_rule or finding.severity == "critical",
        "severity": "minor" if waved_through else finding.severity,
    }
    return finding.model_copy(update=update)


def in_rank_order(findings: Iterable[Finding]) -> list[Finding]:
    """Leading findings first. In each group come credentials, then critical ones, then by score or else severity."""

    def place(f: Finding) -> tuple[object, ...]:
        weight = _WEIGHT_UNSCORED[f.severity] if f.evident is None or f.harm is None else f.evident + f.harm
        ties = SEVERITIES.index(f.severity), not f.memory, f.path, f.line, f.title
        return not f.lead, f.origin != "secret", f.severity != "critical", -weight, *ties

    return sorted(findings, key=place)


def with_few_leading(findings: Iterable[Finding], diffs: Mapping[str, FileDiff], most: int) -> list[Finding]:
    """In rank order, with all folded that come after `most` inline comments.

    A finding outside the diff takes no comment. With `most` at 0 none does, so the scores alone decide.
    """
    ranked, comments = [], 0
    for finding in in_rank_order(findings):
        folded = 0 < most <= comments and finding.origin != "secret"
        ranked.append(finding.model_copy(update={"lead": False}) if folded else finding)
        diff = diffs.get(finding.path)
        if diff and anchor(diff, finding.line, finding.end_line, deleted=finding.deleted):
            comments += 1
    return ranked
