"""What a claim must pass before the triage, with no model: its quote, the filters, and what was said already."""

from collections.abc import Sequence

from sakura.memory.recall import Recall
from sakura.ports.files import Snapshot
from sakura.records.review import Dropped, Finding, Withheld, at_least
from sakura.review.answers import Claim
from sakura.review.evidence import places
from sakura.review.ground import ground_claims
from sakura.review.plan import Batch, Plan, Reading
from sakura.review.ranking import scored
from sakura.review.threads.identity import likeness, merged, raised_again, recognise
from sakura.text.globs import matcher


async def examine(plan: Plan, head: Snapshot, batch: Batch, claims: Sequence[Claim]) -> Reading:
    """The batch's candidates for the triage; or, where there is none, its findings."""
    settings, known = plan.settings, {old.finding.id: old for old in plan.history.earlier}
    in_checkout = not plan.base_ref  # where `sakura fix` applies suggestions, and keeps a file's encoding
    placed = zip(claims, await ground_claims(claims, head, plan.by_path, any_encoding=in_checkout), strict=True)
    grounded = [_completed(plan, finding, claim) for claim, finding in placed if finding]

    ignored = matcher(settings.ignore_paths)
    candidates = [*batch.suspects, *grounded]
    in_scope = [finding for finding in candidates if not ignored(finding.path)]
    wanted = [finding for finding in in_scope if at_least(finding.severity, settings.min_severity)]
    found = [
        # It is the earlier finding that stands or falls with the verdict, so the second look is given its words.
        raised_again(known[finding.id].finding, finding) if finding.id else finding
        for finding in recognise(merged(wanted), plan.history.earlier)
        if not finding.id or known[finding.id].state != "closed"
    ]
    reading = Reading(
        filtered=tuple(finding for finding in in_scope if not at_least(finding.severity, settings.min_severity)),
        repeated=tuple(claim.repeats for claim in claims if claim.repeats),
        dropped=Dropped(
            unquoted=len(claims) - len(grounded),
            filtered=len(candidates) - len(wanted),
            duplicate=len(wanted) - len(found),
        ),
    )
    if settings.second_look:
        return reading + Reading(candidates=tuple(found))
    return sum((raise_or_withhold(plan, finding) for finding in found), reading)


def raise_or_withhold(plan: Plan, finding: Finding, named: str = "") -> Reading:
    """Raise the finding, or withhold it if maintainers have dismissed its kind or excepted its file from its rule.

    `named` is the entry that says so, by the triage.
    """
    exempt = finding.severity == "critical" or finding.id
    for entry in () if exempt else Recall(plan.entries).applying([finding.path]):
        cited = entry.name in (named, *finding.memory)
        if entry.withhold and (cited or likeness(entry.withhold, finding.title) >= 0.6):
            return Reading(withheld=(Withheld(finding=finding, entry=entry.name),))
    rules = [entry for entry in plan.entries if entry.name in finding.memory]
    if rules and not exempt and all(rule.excepts(finding.path) for rule in rules):
        return Reading(withheld=(Withheld(finding=finding, entry=rules[0].name),))
    return Reading(findings=(finding,))


def _completed(plan: Plan, finding: Finding, claim: Claim) -> Finding:
    """The finding with its claim's evidence and scores, and with only those entries that exist."""
    entries = [entry for name in finding.memory if (entry := Recall(plan.entries).get(name))]
    update = {
        "memory": tuple(entry.name for entry in entries),
        "sources": tuple(dict.fromkeys(source for entry in entries for source in entry.sources)),
        "evidence": places(claim.evidence),
    }
    return scored(finding.model_copy(update=update), claim.evident, claim.harm)
