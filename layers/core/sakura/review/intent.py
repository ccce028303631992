"""Fetches what a pull request is meant to do, and words it for the prompt within a budget."""

from collections.abc import Sequence

from sakura.errors import ForgeError, Later
from sakura.ports.forge import PullRequest
from sakura.records.forge import Pull
from sakura.records.intent import INTENT_PARTS, Intent, IntentPart
from sakura.settings import Settings
from sakura.text.lines import shorten
from sakura.text.prompts import render
from sakura.text.secrets import mask
from sakura.text.translation import Speaker

MOST_CHARS = 10_000
LEAST_ITEM_CHARS = 200
_SHARES: dict[IntentPart, float] = {"issues": 0.45, "commits": 0.15, "checks": 0.15, "comments": 0.25}


async def fetch_intent(pull_request: PullRequest, pull: Pull, settings: Settings) -> Intent:
    """A review is worth doing without it, so a failure only marks every part as missing."""
    if not settings.model:
        return Intent()
    try:
        return await pull_request.intent(pull)
    except (ForgeError, Later):
        return Intent(missing=INTENT_PARTS)


def intent_warnings(intent: Intent, say: Speaker) -> list[str]:
    """One warning that names the missing parts, or none."""
    names: dict[IntentPart, str] = {
        "issues": say("linked issues"),
        "commits": say("commit messages"),
        "checks": say("failed checks"),
        "comments": say("people's comments"),
    }
    parts = ", ".join(names[part] for part in intent.missing)
    return [say("GitHub did not give these, so the review went without them: {parts}", parts=parts)] if parts else []


def intent_prompt(intent: Intent, settings: Settings, chars: int) -> str:
    """A section with about `chars` characters of others' text at most, or nothing."""
    budget = min(chars, MOST_CHARS)
    parts = {part: _fitted(getattr(intent, part), int(budget * share)) for part, share in _SHARES.items()}
    return render("sakura.review", "intent.jinja", fail_on=settings.fail_on, **parts)


def _fitted(items: Sequence[str], chars: int) -> str:
    """The first items, with the long ones cut to share what the short ones leave."""
    shown = [mask(item) for item in items[: max(chars // LEAST_ITEM_CHARS, 1)]]
    cut: dict[str, str] = {}
    for done, item in enumerate(sorted(shown, key=len)):
        cut[item] = shorten(item, max(chars // (len(shown) - done), 1))
        chars -= len(cut[item])
    rest = [f"({len(items) - len(shown)} more are not shown)"] if len(shown) < len(items) else []
    return "\n\n".join([*(cut[item] for item in shown), *rest])
