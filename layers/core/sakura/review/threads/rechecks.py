"""Picks the earlier findings that a push may have put right, and those that the reviewing model should know of."""

from collections.abc import Collection

from sakura.records.review import Finding
from sakura.review.fingerprints import any_file_left, unseen
from sakura.review.plan import Plan
from sakura.review.threads.history import Earlier

MOST_RECALLED = 60
_EDITED = "The quoted code has been edited or moved since. Judge whether the fault is in the code as it is now."


def due_for_a_look(plan: Plan) -> list[Finding]:
    """Return the findings that are due for a second look, each at the place to look at."""
    history, mark = plan.history, plan.history.mark
    changed = {diff.path for diff in unseen(plan.diffs, mark.read)}.intersection(plan.fresh)
    reviewable = {diff.path for diff in plan.diffs if not diff.skipped}
    moved_on = bool(changed) or any_file_left(plan.diffs, mark.read)

    def is_due(old: Earlier) -> bool:
        if old.gone:
            return not old.mended and (history.has_just_gone(old) or moved_on or old.finding.id in mark.undecided)
        if not plan.settings.second_look or old.commit == plan.head or (old.waiver and not old.disturbed):
            return False
        # A finding outside the change, such as a broken caller, is put right in some other file.
        finding = old.finding
        return finding.id in mark.undecided or (finding.path in changed if finding.path in reviewable else moved_on)

    contested = (old for old in history.counted(plan.settings) if old.is_contested and old.finding.origin == "model")
    return [_as_shown(old) for old in contested if is_due(old)]


def _as_shown(old: Earlier) -> Finding:
    if old.look_at is None:
        return old.finding
    path, line = old.look_at
    update = {"path": path, "body": f"{old.finding.body}\n{_EDITED}", "deleted": False}
    return old.finding.starting_at(line).model_copy(update=update)


def recalled(plan: Plan, paths: Collection[str]) -> list[Earlier]:
    """Return the findings whose code has changed, which only the model can know again, the likeliest first."""

    def is_here(old: Earlier) -> bool:
        return old.finding.path in paths or (old.look_at is not None and old.look_at[0] in paths)

    earlier = [old for old in plan.history.counted(plan.settings) if old.disturbed and old.finding.origin == "model"]
    wanted = [old for old in earlier if old.gone or is_here(old)]
    return sorted(wanted, key=lambda old: (not is_here(old), old.state == "fixed"))[:MOST_RECALLED]
