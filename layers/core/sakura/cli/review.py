"""`sakura review`: a working tree or a pull request, from start to receipt."""

import click

from sakura.cli.names import pull_named
from sakura.cli.options import Invocation, shared_options
from sakura.cli.output import receipt_options, show_receipt
from sakura.cli.scope import scope_options
from sakura.errors import InputError
from sakura.hosts.checkout import Checkout
from sakura.jobs.reviews import review_pull
from sakura.model.client import load_ahead
from sakura.project import Project
from sakura.review.plan import Plan
from sakura.settings import Settings


@click.command()
@scope_options
@click.option("--pr", metavar="OWNER/REPO#N", help="Review this pull request (or its URL). Needs GITHUB_TOKEN.")
@click.option("--post", is_flag=True, help="With --pr: publish the review on GitHub.")
@click.option("--full", is_flag=True, help="Read every file, even those reviewed before.")
@click.option("--learn", is_flag=True, help="Reflect on the review afterwards, and update .sakura/.")
@receipt_options
@shared_options
async def command(
    call: Invocation,
    paths: tuple[str, ...],
    staged: bool,
    commit: str | None,
    base: str | None,
    pr: str | None,
    post: bool,
    full: bool,
    learn: bool,
    fail_on: str | None,
    output_format: str,
) -> int:
    """Review the working tree, or a pull request on GitHub.

    The working tree, with what is not yet committed, is compared with the commit where it left the default branch.
    If nothing differs, the last commit is reviewed. PATHS keep the review to those files and folders.

    Only what has changed since the last review is read, and each finding shows as new, still open or fixed.

    \b
    Exit codes:
      0  done
      1  findings at or above --fail-on
      2  wrong usage, settings or input
      3  the review is partial, or failed
    """
    pull = None if pr is None else pull_named(pr)
    if pull and base:
        raise InputError("--base does not go with --pr: a pull request is compared with its own base branch")
    if pull and (paths or staged or commit):
        raise InputError("paths, --staged and --commit do not go with --pr: a pull request is reviewed whole")
    if post and not pull:
        raise InputError("--post needs a pull request to post to: add --pr OWNER/REPO#N")
    call = call.with_setting("fail_on", fail_on)

    async with call.github_project(pull.repository, learn=learn) if pull else call.project(learn=learn) as project:
        if pull and project.layers.without_repository().settings.model:
            load_ahead()
        elif post:
            raise InputError("--post needs a model, or there would be no review to post: set SAKURA_MODEL")
        call.progress("Reading the change")
        if pull:
            receipt = await review_pull(project, pull.number, post=post, full=full)
        else:
            checkout = Checkout(project, call.workdir)
            receipt = await checkout.review(paths, base=base, staged=staged, commit=commit, full=full)
        return show_receipt(call, receipt, _settings_used(project), output_format, model_expected=True, ids=not pull)


def _settings_used(project: Project) -> Settings:
    """The settings that the review used, with no new request. If it had no plan, it never saw the repository's."""
    plan = next((record for record in project.loaded.values() if isinstance(record, Plan)), None)
    return plan.settings if plan else project.layers.without_repository().settings
