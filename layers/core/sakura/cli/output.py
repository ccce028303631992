"""Prints a receipt in the form that was asked for. `sakura review` and `sakura check` both end here."""

from collections.abc import Callable

import click
from rich.console import Group

from sakura.cli.options import Exit, Invocation
from sakura.cli.receipt import model_advice, no_model_notice, receipt_view
from sakura.cli.sarif import sarif
from sakura.records.review import SEVERITIES, Receipt
from sakura.review.render import receipt_markdown
from sakura.settings import Settings


def receipt_options(callback: Callable[..., None]) -> Callable[..., None]:
    """Adds the arguments `fail_on` and `output_format`."""
    fail_on = click.option(
        "--fail-on",
        type=click.Choice([*SEVERITIES, "none"], case_sensitive=False),
        help="Exit with 1 if a finding is this grave, or graver.",
    )
    output_format = click.option(
        "--format",
        "output_format",
        type=click.Choice(["text", "full", "markdown", "sarif", "json"], case_sensitive=False),
        default="text",
        help="How to print the result. `full` is text with nothing folded, and what min_severity left out.",
    )
    return fail_on(output_format(callback))


def show_receipt(
    call: Invocation,
    receipt: Receipt,
    settings: Settings,
    output_format: str = "text",
    *,
    model_expected: bool = False,
    ids: bool = False,
) -> Exit:
    """Print a receipt, and return the exit code. `model_expected`: say how to set a model if only checks ran.

    `ids`: its findings can be fixed and dismissed, so they are shown with their ids.
    """
    say = settings.say
    lacks_model = model_expected and receipt.status == "checks_only"
    if output_format in ("text", "full") and not call.json:
        view = receipt_view(receipt, say, full=output_format == "full", ids=ids)
        call.emit(receipt, Group(no_model_notice(say), "", view, "", model_advice(say)) if lacks_model else view)
    else:
        if lacks_model:
            call.note(f"{no_model_notice(say).plain}\n\n{model_advice(say).plain}")
        call.warn(*receipt.warnings)
        if output_format == "sarif":
            call.emit_json(sarif(receipt))
        elif output_format == "json" or call.json:
            call.emit_json(receipt)
        else:
            call.emit(receipt, receipt_markdown(receipt, settings))
    if receipt.incomplete:
        return Exit.INCOMPLETE
    return Exit.FINDINGS if receipt.fails_on(settings.fail_on) else Exit.DONE
