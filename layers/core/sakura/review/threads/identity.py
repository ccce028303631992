"""When two findings are the same one, within a run and across pushes."""

import hashlib
import re
from collections.abc import Collection, Iterable, Sequence

from sakura.records.review import SEVERITIES, Finding, at_least
from sakura.review.quotes import AROUND_LINES, Span, squeeze
from sakura.review.threads.history import Earlier

EDITED_LINES = 25
"""How far from its old line the edited hit of a check is looked for."""
_FILLER = frozenset("the and are but can for from has into its not that this when with".split())  # noqa: SIM905


def _words(text: str) -> set[str]:
    """The text's words, cut to five letters: crude, and enough for titles. Chinese counts by character."""
    found = re.findall(r"[a-z0-9_]{3,}|[^\W\x00-\x7f]", text.lower())
    return {word if "_" in word else word[:5] for word in found if word not in _FILLER}


def likeness(one: str, other: str) -> float:
    """The share of their words that two texts have in common."""
    ours, theirs = _words(one), _words(other)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours and theirs else float(one == other)


def _span(finding: Finding) -> Span:
    return Span(finding.line, finding.end_line)


def _overlap(one: Finding, other: Finding) -> bool:
    return (one.path, one.deleted) == (other.path, other.deleted) and _span(one).overlaps(_span(other))


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings, the gravest first; among equals, those that break a rule of the project."""
    return sorted(findings, key=lambda f: (SEVERITIES.index(f.severity), not f.memory, f.path, f.line, f.title))


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Rank the findings, and keep one for each fault. Different faults on one line both stay."""

    def same(one: Finding, other: Finding) -> bool:
        if "secret" in (one.origin, other.origin):
            return False
        return _overlap(one, other) and bool(
            set(one.memory) & set(other.memory)
            or likeness(one.title, other.title) >= 0.4
            or likeness(f"{one.title} {one.body}", f"{other.title} {other.body}") >= 0.5
        )

    kept: list[Finding] = []
    on_line: dict[tuple[str, int], list[Finding]] = {}
    for finding in ranked(findings):
        lines = [on_line.setdefault((finding.path, line), []) for line in range(finding.line, finding.end_line + 1)]
        # Each that the model says repeats an earlier finding stays, since it is all that ties the two together.
        rivals = (other for others in lines for other in others if finding.id in ("", other.id))
        if not any(same(finding, other) for other in rivals):
            for findings_there in (kept, *lines):
                findings_there.append(finding)
    return kept


def _closeness(new: Finding, earlier: Earlier, *, reworded: bool) -> float:
    """Return 0 for different findings, and more the surer it is that the new one repeats the earlier one."""
    old = earlier.finding
    graver = not at_least(old.severity, new.severity)
    if graver and earlier.state == "closed":
        return 0
    if new.id == old.id:
        return 4
    if "secret" in (new.origin, old.origin):
        return 3 if (new.origin, new.path, new.quote) == (old.origin, old.path, old.quote) else 0
    if new.path != old.path:
        return 0
    distance = _span(old).distance(new.line)
    if earlier.gone:
        # A check needs no model to say that its own hit is still there.
        same_rule = new.origin != "model" and (new.origin, new.memory) == (old.origin, old.memory)
        return 1 + 1 / (2 + distance) if same_rule and earlier.state == "open" and distance <= EDITED_LINES else 0
    if not _overlap(new, old):
        beside = distance <= AROUND_LINES and not earlier.disturbed
        return words if beside and (words := likeness(new.title, old.title)) >= 0.7 else 0
    words = likeness(new.title, old.title)
    if words >= (0.7 if earlier.disturbed else 0.4) or set(new.memory) & set(old.memory):
        return 2 + words
    # Quite other words on code that is as it was are a rewording, unless they tell of something graver.
    same_lines = new.line == old.line or _span(new).holds(_span(old))
    return 2 + words if reworded and same_lines and not (graver or earlier.disturbed or earlier.state == "fixed") else 0


def recognise(findings: Sequence[Finding], earlier: Sequence[Earlier], *, reworded: bool = False) -> list[Finding]:
    """Give each finding the id of the earlier one that it repeats, or no id. Closest pairs go first.

    Where the code has changed, only the model's own `repeats` counts. `reworded` also pairs unlike words on unchanged
    code. That is for after the second look, so that each of the two has been judged in its own words.
    """
    by_id = {old.finding.id: old for old in earlier}
    by_path: dict[str, list[Earlier]] = {}
    for old in earlier:
        by_path.setdefault(old.finding.path, []).append(old)
    pairs = [
        (closeness, index, old.finding.id)
        for index, new in enumerate(findings)
        for old in (*by_path.get(new.path, ()), *([by_id[new.id]] if new.id in by_id else []))
        if (closeness := _closeness(new, old, reworded=reworded))
    ]
    ids: dict[int, str] = {}
    for _, index, old_id in sorted(pairs, key=lambda pair: -pair[0]):
        if index not in ids and old_id in by_id:
            ids[index] = by_id.pop(old_id).finding.id
    return [finding.model_copy(update={"id": ids.get(index, "")}) for index, finding in enumerate(findings)]


def raised_again(old: Finding, new: Finding) -> Finding:
    """Update a repeated finding. It keeps the words that people have seen, and moves to where the code is now."""
    severity = min(old.severity, new.severity, key=SEVERITIES.index)
    place = new.model_dump(include={"path", "line", "end_line", "quote", "deleted", "suggestion"})
    return old.model_copy(update={**place, "severity": severity})


def named(findings: Iterable[Finding], taken: Collection[str]) -> list[Finding]:
    """Give new findings ids, from their path and code, so that neither line nor wording matters."""
    used, result = set(taken), []
    for finding in findings:
        seed = f"{finding.path}\n{squeeze(finding.quote)}"
        while (seed := hashlib.sha256(seed.encode()).hexdigest()[:12]) in used:
            pass
        used.add(seed)
        result.append(finding.model_copy(update={"id": seed}))
    return result
