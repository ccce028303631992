"""What a pull request is meant to do, and what others have noticed, beyond its title and description."""

from typing import Literal, get_args

from sakura.records import Record

IntentPart = Literal["issues", "commits", "checks", "comments"]
INTENT_PARTS: tuple[IntentPart, ...] = get_args(IntentPart)


class Intent(Record):
    """Each item is one text, as others wrote it."""

    issues: tuple[str, ...] = ()
    """Those of the same repository that the pull request closes."""
    commits: tuple[str, ...] = ()
    """Their messages, oldest first."""
    checks: tuple[str, ...] = ()
    """The name and summary of each that has failed on the head."""
    comments: tuple[str, ...] = ()
    """People's open threads, reviews and comments."""
    missing: tuple[IntentPart, ...] = ()
    """The parts that GitHub did not give, or not in full."""
