"""`sakura config`: the settings in effect, and where each comes from."""

import json
from contextlib import suppress
from typing import NamedTuple

import click
from rich.table import Table
from rich.text import Text

from sakura.cli.options import Invocation, shared_options
from sakura.cli.screen import PINK, visible
from sakura.errors import ModelFailed
from sakura.model.accounts import Endpoints
from sakura.model.limits import limits
from sakura.settings.keys import flatten
from sakura.settings.layers import Resolved
from sakura.text.translation import Speaker

DEFAULT = "default"


class Setting(NamedTuple):
    value: object
    origin: str


@click.command()
@shared_options
async def command(call: Invocation) -> None:
    """Show each setting, and where its value comes from.

    Later wins: the defaults, the environment, the repository's .sakura/config.yml, --set.
    """
    async with call.project() as project:
        _, resolved = await project.trusted()
    settings = _in_effect(resolved)
    call.emit({key: setting._asdict() for key, setting in settings.items()}, _table(settings, call.say))
    call.warn(*resolved.warnings)


def _in_effect(resolved: Resolved) -> dict[str, Setting]:
    """Each setting's value and origin. A key that is unset shows the value that stands in for it."""
    settings, origins = resolved.settings, resolved.origins
    shown = {key: Setting(value, origins.get(key, DEFAULT)) for key, value in flatten(settings.model_dump()).items()}
    if not settings.summary_model:
        shown["summary_model"] = Setting(settings.model, DEFAULT)
    main = limits(settings, "main")
    for key, value in (("context_window_tokens", main.window), ("max_output_tokens", main.max_output)):
        shown[key] = Setting(value, origins.get(f"models.{settings.model}.{key}") or shown[key].origin)
    if not settings.max_concurrent_requests:
        with suppress(ModelFailed):  # the model names an account that is not there
            route = Endpoints.from_environment().route(settings, settings.model or "")
            shown["max_concurrent_requests"] = Setting(route.concurrency(settings), DEFAULT)
    return shown


def _table(settings: dict[str, Setting], say: Speaker) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column(say("Setting"), no_wrap=True)
    table.add_column(say("Value"), overflow="fold")
    table.add_column(say("Origin"), overflow="fold")
    for key, (value, origin) in settings.items():
        text = (
            value
            if isinstance(value, str)
            else say("(unset)")
            if value is None
            else json.dumps(value, ensure_ascii=False)
        )
        source = say("default") if origin == DEFAULT else origin
        styles = ("", "", "dim") if origin == DEFAULT else ("bold", f"bold {PINK}", "")
        table.add_row(*(Text(visible(cell), style) for cell, style in zip((key, text, source), styles, strict=True)))
    return table
