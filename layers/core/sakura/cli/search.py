"""`sakura search`: what the reviewer would find in the project's documents."""

import click
from rich.text import Text

from sakura.cli.options import Invocation, shared_options
from sakura.cli.screen import visible
from sakura.errors import InputError
from sakura.project.search import search_documents
from sakura.search.finder import CANDIDATES, QUERY_CHARS, Hit
from sakura.text.lines import shorten

_SHOWN_CHARS = 300


@click.command("search")
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, CANDIDATES), default=10, help="The most results. Default: 10.")
@shared_options
async def command(call: Invocation, words: tuple[str, ...], limit: int) -> None:
    """Search the documents and entries in .sakura/, by keywords and, with an embedding model, by meaning."""
    query = " ".join(words).strip()
    if not query:
        raise InputError('the query is empty; say what to look for, as in: sakura search "time zones"')
    if len(query) > QUERY_CHARS:
        call.warn(f"Only the first {QUERY_CHARS} characters of the query are used.")
    hits: list[Hit] = []
    warnings: list[str] = []
    async with call.project() as project:
        trusted, settings = await call.trusted(project)
        if settings.sakura_memory.enabled:
            call.progress("Searching")
            hits = await search_documents(project, trusted, settings, query, limit, warnings)
        else:
            warnings.append("sakura_memory.enabled is off, so nothing was searched.")
    call.warn(*warnings)
    shown = Text("\n\n").join(map(_result, hits)) if hits else Text(call.say("No document in .sakura/ matches."))
    call.emit({"results": hits, "warnings": warnings}, shown)


def _result(hit: Hit) -> Text:
    return Text.assemble(
        (visible(hit.path), "bold"),
        (visible(f" > {hit.heading}") if hit.heading else "", "cyan"),
        (f"  {hit.score:.2f}\n", "dim"),
        visible(shorten(" ".join(hit.text.split()), _SHOWN_CHARS)),
    )
