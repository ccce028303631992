"""The `sakura memory` commands that show and change entries."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import click
from rich.table import Column, Table
from rich.text import Text

from sakura.cli.names import repository_named
from sakura.cli.options import Invocation, shared_options
from sakura.cli.screen import PINK, visible
from sakura.errors import InputError
from sakura.learning.entries import add_entry, clear_entries, forget_entry
from sakura.local.cleared import keep_cleared
from sakura.memory.entries.collection import load_entries
from sakura.memory.entries.credit import Outcomes
from sakura.memory.entries.entry import MAX_BYTES, Entry
from sakura.memory.entries.fields import CATEGORIES, TYPES
from sakura.memory.entries.track_record import DISMISSAL_FACTOR, FIX_GAIN, TrackRecord
from sakura.memory.folder import ENTRIES
from sakura.memory.preview import preview
from sakura.memory.recall import stale_entries
from sakura.text.encoding import decode
from sakura.text.translation import Speaker

_LOW = "low confidence"


@click.command("add")
@click.argument("text", nargs=-1, required=True)
@click.option("--category", metavar="CATEGORY", help=f"One of {', '.join(CATEGORIES)}. Default: conventions.")
@click.option("--type", metavar="TYPE", help=f"One of {', '.join(TYPES)}. Default: project.")
@click.option("--name", help="Default: the first words of the text.")
@click.option("--description", help="The fact in one line, for the index.")
@click.option("--confidence", metavar="NUMBER", help="From 0 to 1. Default: 1.")
@click.option("--tag", "tags", multiple=True, help="Repeatable.")
@click.option("--path", "paths", metavar="GLOB", multiple=True, help="Where it applies. Repeatable. Default: anywhere.")
@click.option("--source", "sources", metavar="URL", multiple=True, help="Where it was said. Repeatable.")
@click.option("--pin/--unpin", "pinned", default=None, help="A pinned entry is never evicted.")
@shared_options
async def add_command(
    call: Invocation,
    text: tuple[str, ...],
    tags: tuple[str, ...],
    paths: tuple[str, ...],
    sources: tuple[str, ...],
    **fields: str | bool | None,
) -> None:
    """Remember one fact, as a file in .sakura/entries/.

    The same name or text again updates that entry. With - as TEXT, it is read from standard input.
    """
    content = decode(sys.stdin.buffer.read(4 * MAX_BYTES)) if text == ("-",) else " ".join(text)
    lists = {"tags": ",".join(tags) or None, "paths": paths or None, "sources": sources or None}
    draft = Entry.of(content=content, **lists, **fields)
    async with call.project() as project:
        _, settings = await call.trusted(project)
        saved = await add_entry(project, settings, draft)
    least = settings.sakura_memory.entries.min_confidence
    if not settings.sakura_memory.enabled:
        call.warn("memory is switched off (sakura_memory.enabled), so no review will be given this entry")
    elif saved.entry.confidence < least:
        call.warn(f"its confidence is under {least}, so it is stored but reaches no prompt")
    change, *evictions = saved.changes
    call.emit(saved.as_json(), call.translated("\n".join([f"{change}: {saved.entry.file}", *map(str, evictions)])))


@click.command("list")
@click.option("--category", type=click.Choice(CATEGORIES, case_sensitive=False), help="List only this category.")
@shared_options
async def list_command(call: Invocation, category: str | None) -> None:
    """List the entries, and any file that cannot be read as one."""
    async with call.project() as project:
        snapshot, settings = await call.trusted(project)
        loaded = await load_entries(snapshot)
        entries = [entry for entry in loaded.entries if category in (None, entry.category)]
        held_back = {entry.file: "stale" for entry in await stale_entries(entries, snapshot)}
    least = settings.sakura_memory.entries.min_confidence
    held_back |= {entry.file: _LOW for entry in entries if entry.confidence < least}
    held_back |= {entry.file: "tentative" for entry in entries if entry.tentative}
    call.warn(*(f"{path} is broken: {error}" for path, error in loaded.broken))
    listed = {
        "entries": [entry.as_json() | {"held_back": held_back.get(entry.file)} for entry in entries],
        "broken": [broken._asdict() for broken in loaded.broken],
    }
    nothing = call.say('No entries. Add one with `sakura memory add "TEXT"`, or run `sakura memory onboard`.')
    call.emit(listed, Text("\n").join(_lines(entries, held_back, call.say)) if entries else nothing)


def _lines(entries: Sequence[Entry], held_back: dict[str, str], say: Speaker) -> Iterator[Text]:
    flags = {"pinned": say("pinned"), "learned": say("learned"), "check": say("check"), "withhold": say("withhold")}
    causes = {"stale": say("stale"), _LOW: say("low confidence"), "tentative": say("tentative")}
    for category in CATEGORIES:
        if members := [entry for entry in entries if entry.category == category]:
            yield Text.assemble((category, f"bold {PINK}"), (f"  {len(members)}", "dim"))
        for entry in members:
            facts = [f"{entry.confidence:.2g}", *entry.paths, *(f"#{tag}" for tag in entry.tags)]
            facts += [word for flag, word in flags.items() if getattr(entry, flag)]
            notice = (
                "  " + say("held back: {why}", why=causes[held_back[entry.file]]) if entry.file in held_back else ""
            )
            name, details = visible(entry.name), visible("  ".join(facts))
            yield Text.assemble("  ", (name, "bold"), "  ", (details, "dim"), (notice, "yellow"))
            yield Text(f"    {visible(entry.summary)}")


@click.command("forget")
@click.argument("name")
@shared_options
async def forget_command(call: Invocation, name: str) -> None:
    """Remove the entry with this name, as `sakura memory list` shows it."""
    async with call.project() as project:
        _, settings = await call.trusted(project)
        entry = await forget_entry(project, settings, name)
    call.emit(
        {"forgotten": entry.as_json()}, call.say("Forgot {name}: {summary}", name=entry.name, summary=entry.summary)
    )


@click.command("clear")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@shared_options
async def clear_command(call: Invocation, yes: bool) -> None:
    """Remove every entry, pinned ones too. The rest of .sakura/ stays, and so do broken entries.

    At a terminal it asks first; in a script it does not wait. Either way, it says where a copy is kept.
    """
    async with call.project() as project:
        snapshot, settings = await call.trusted(project)
        loaded = await load_entries(snapshot)
        files = [entry.file for entry in loaded.entries]
        asks = files and not yes and sys.stdin.isatty()
        question = call.say("Remove all entries in {folder} ({count})?", folder=ENTRIES, count=len(files))
        if asks and not click.confirm(question, err=True):
            raise InputError("nothing was removed")
        copy = keep_cleared(await snapshot.read(files)) if files else None
        cleared = await clear_entries(project, settings, only=files)
    call.warn(*(f"{path} is broken, and was left: {error}" for path, error in loaded.broken))
    text = (
        call.say("Entries removed: {count}. A copy is in {copy}", count=len(cleared), copy=copy)
        if copy
        else call.say("There were no entries.")
    )
    call.emit({"removed": [entry.name for entry in cleared], "copy": copy}, text)


@click.command("prompt")
@click.argument("paths", nargs=-1)
@click.option("--path", "more_paths", metavar="PATH", multiple=True, help="The same as one of PATHS.")
@shared_options
async def prompt_command(call: Invocation, paths: tuple[str, ...], more_paths: tuple[str, ...]) -> None:
    """Print the project knowledge and the entries that a review would be given.

    With PATHS, counted from the repository's root, it is a review of those files. Without, any entry may apply.
    """
    async with call.project() as project:
        snapshot, settings = await call.trusted(project)
        given = await preview(snapshot, settings, (*paths, *more_paths))
    call.warn(*given.warnings)
    if not given.prompt:
        call.note("A review would be given no project knowledge and no entry.")
    call.emit(given, given.prompt)


@click.command("stats")
@click.argument("repository", metavar="[OWNER/REPO]", required=False)
@shared_options
async def stats_command(call: Invocation, repository: str | None) -> None:
    """Show what people did with the findings that cited each entry, and where that has left its confidence.

    It reads the working tree, or the default branch of a repository on GitHub.
    """
    async with call.github_project(repository_named(repository)) if repository else call.project() as project:
        snapshot, settings = await call.trusted(project)
        loaded = await load_entries(snapshot)
        entries = await Outcomes(project.store).up_to_date(loaded.entries)
    call.warn(*(f"{path} is broken: {error}" for path, error in loaded.broken))
    least = settings.sakura_memory.entries.min_confidence
    rows = [_row(entry, least) for entry in entries]
    rows.sort(key=lambda row: row["fixed"] + row["dismissed"] + row["ignored"], reverse=True)
    nothing = call.say("No entries, so there is no record to show.")
    call.emit({"entries": rows}, _table(rows, least, call.say) if rows else nothing)


def _row(entry: Entry, least: float) -> dict[str, Any]:
    record = (entry.track_record or TrackRecord(start=entry.confidence)).standing_at(entry.confidence)
    return {
        "name": entry.name,
        **dict(record.counts),
        "start": record.start,
        "confidence": entry.confidence,
        "quiet": entry.confidence < least,
        "pull_requests": {outcome: getattr(record, outcome) for outcome, _ in record.counts},
    }


def _table(rows: list[dict[str, Any]], least: float, say: Speaker) -> Table:
    rule = say(
        "A fix adds {gain}, a dismissal multiplies by {factor}. Under {least:g}, an entry is quiet.",
        gain=FIX_GAIN,
        factor=DISMISSAL_FACTOR,
        least=least,
    )
    headers = {"fixed": say("fixed"), "dismissed": say("dismissed"), "ignored": say("ignored")}
    headers |= {"start": say("start"), "confidence": say("confidence")}
    columns = [
        Column(say("entry"), overflow="fold"),
        *(Column(it, justify="right") for it in headers.values()),
        Column(""),
    ]
    table = Table(*columns, box=None, header_style=f"bold {PINK}", caption=rule, caption_justify="left")
    for row in rows:
        figures = (f"{row[figure]:g}" for figure in headers)
        note, style = (say("quiet"), "dim") if row["quiet"] else ("", None)
        table.add_row(visible(row["name"]), *figures, note, style=style)
    return table
