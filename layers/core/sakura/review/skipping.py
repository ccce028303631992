"""Says why a pull request gets no review."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from sakura.ports.files import MEMORY_BRANCH
from sakura.records.forge import Pull
from sakura.records.runs import Job
from sakura.settings import Settings


def reason_to_skip(job: Job, pull: Pull, settings: Settings, paused_by: str | None) -> str | None:
    say = settings.say
    if pull.state != "open":
        return say("The pull request is closed.")
    if pull.head_ref == MEMORY_BRANCH and not pull.from_fork:
        return say("Sakura does not review its own memory.")
    if job.asked:
        return None
    if paused_by:
        return say("Reviews are paused by {login}. Comment /resume to go on, or /review for one.", login=paused_by)
    if pull.author.bot and job.installation is not None and not _is_among(pull.author.login, settings.review_bots):
        return say("A bot's pull request is reviewed only on /review or /full-review, unless it is in review_bots.")
    if ignored := _ignored(pull, settings):
        setting, value = ignored
        return say("Skipped for “{value}” in {setting}. Comment /review for a review.", value=value, setting=setting)
    if not settings.enable_auto_review:
        return say("Automatic review is off (enable_auto_review). Comment /review or /full-review for one.")
    if pull.draft and not settings.review_drafts:
        return say("A draft is reviewed once it is ready (review_drafts), or on /review or /full-review.")
    return None


def was_ignored(job: Job, pull: Pull, settings: Settings) -> bool:
    """Return whether the pull request would be ignored with the label or title that it has just lost."""
    before = {"labels": (job.text,)} if job.removed == "label" else {"title": job.text}
    return _ignored(pull.model_copy(update=before), settings) is not None


def _ignored(pull: Pull, settings: Settings) -> tuple[str, str] | None:
    """Return the first `ignore_*` setting that applies, with the value in it that does."""
    labels, title = {label.casefold() for label in pull.labels}, pull.title.casefold()
    matches = {
        "ignore_labels": [label for label in settings.ignore_labels if label.casefold() in labels],
        "ignore_authors": [login for login in settings.ignore_authors if _is_among(pull.author.login, [login])],
        "ignore_titles": [text for text in settings.ignore_titles if text.strip() and text.casefold() in title],
        "ignore_base_branches": [glob for glob in settings.ignore_base_branches if fnmatchcase(pull.base_ref, glob)],
    }
    return next(((setting, values[0]) for setting, values in matches.items() if values), None)


def _is_among(login: str, logins: Iterable[str]) -> bool:
    """People write a bot as `renovate[bot]`, `renovate`, `@renovate` or, as GitHub's search does, `app/renovate`."""

    def bare(name: str) -> str:
        return name.lower().removeprefix("@").removeprefix("app/").removesuffix("[bot]")

    return bare(login) in map(bare, logins)
