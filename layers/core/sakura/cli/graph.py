"""`sakura graph`: the imports of a change or of the whole repository, with no model."""

import asyncio

import click

from sakura.change.collect import collect
from sakura.cli.options import Invocation, shared_options
from sakura.errors import InputError
from sakura.graph.build import build_graph, pairs
from sakura.graph.change import graph_change
from sakura.graph.mermaid import Drawing, draw, draw_repository
from sakura.hosts.terminal import working_tree
from sakura.records.scope import Scope
from sakura.review.checkout.notes import selection_warnings


@click.command()
@click.option("--base", metavar="REF", help="Compare with this branch or commit, not the default branch.")
@click.option("--all", "everything", is_flag=True, help="The whole repository, not a change.")
@shared_options
async def command(call: Invocation, base: str | None, everything: bool) -> None:
    """Print a Mermaid graph of the change: its files, its new imports, and the files that import them.

    The change is the one that `sakura review` would read. With --json, no edge is left out: `edges` lists
    [importer, imported] pairs. With --all as well, `references` lists the files that are used with no import.
    """
    if base and everything:
        raise InputError("--base does not go with --all: the whole repository is not compared with anything")
    await (_show_repository(call) if everything else _show_change(call, base))


async def _show_repository(call: Invocation) -> None:
    async with call.project() as project:
        snapshot, settings = await call.trusted(project)
        call.progress("Following imports")
        graph = await build_graph(snapshot, project.store, say=settings.say)
    call.warn(*graph.warnings)
    if call.json:
        call.emit_json({"edges": graph.edges, "references": pairs(graph.references), "warnings": graph.warnings})
    else:
        _show(call, draw_repository(graph, settings))


async def _show_change(call: Invocation, base: str | None) -> None:
    async with call.project() as project:
        _, settings = await call.trusted(project)
        selection = await working_tree(project).select(Scope(base=base))
        call.warn(*selection_warnings(selection, settings.say))
        changes = selection.changes
        old, new = await asyncio.gather(*map(project.repository.snapshot, (changes.base, changes.revision)))
        call.progress("Following imports")
        diffs = await collect(changes, old, new, settings)
        graph = await graph_change(diffs, old, new, project.store, say=settings.say)
    call.warn(*graph.warnings)
    drawing = draw(graph, settings)
    if not call.json:
        _show(call, drawing)
        return

    def edges(*statuses: str) -> list[tuple[str, str]]:
        return [(edge.importer, edge.imported) for edge in graph.edges if edge.status in statuses]

    call.emit_json(
        {
            "graph": drawing.mermaid,
            "notes": drawing.notes,
            "nodes": graph.nodes,
            "edges": edges("kept", "new"),
            "new_edges": edges("new"),
            "removed_edges": edges("removed"),
            "broken_edges": edges("broken"),
            "cycles": graph.cycles,
            "reach": graph.reach,
            "warnings": graph.warnings,
        }
    )


def _show(call: Invocation, drawing: Drawing) -> None:
    """Print a drawing. Notes are Mermaid comments, so that the output can be pasted or piped as it is."""
    notes = drawing.notes if drawing.mermaid else [call.say("No source file to draw.")]
    call.emit(None, "\n    %% ".join([drawing.mermaid or "graph TD", *notes]))
