"""Says what the choice of a scope left out, so that nothing is passed over in silence."""

from sakura.records.review import Receipt
from sakura.records.scope import Scope, ScopedChange
from sakura.text.lines import shorten
from sakura.text.translation import Speaker


def selection_warnings(selection: ScopedChange, say: Speaker) -> list[str]:
    warnings = []
    if (guess := selection.guessed_base) is not None:
        if selection.instead == "last_commit":
            what = say("Git names no default branch, so only the last commit was compared.")
        elif guess:
            what = say("Git names no default branch, so {branch} was taken for it.", branch=guess)
        else:
            what = say("Git names no default branch, so only what is not yet committed was compared.")
        warnings.append(f"{what} {say('Name one with --base, or run `git remote set-head origin --auto`.')}")
    if selection.instead == "staged":
        warnings.append(say("The working files hold no change, so what is staged was read instead."))
    if selection.passed_over:
        warnings.append(
            say(
                "What is staged differs from the working file, and was not read: {paths}. Use --staged to read it.",
                paths=shorten(", ".join(selection.passed_over), 400),
            )
        )
    return warnings


def within(receipt: Receipt, scope: Scope, say: Speaker) -> Receipt:
    """Return the receipt without the findings outside the scope's paths, and with a warning that counts them."""
    inside = tuple(finding for finding in receipt.findings if scope.covers(finding.path))
    if not (outside := len(receipt.findings) - len(inside)):
        return receipt
    warning = say("Findings outside the given paths: {count}. A review with no paths shows them.", count=outside)
    return receipt.model_copy(update={"findings": inside, "warnings": (*receipt.warnings, warning)})
