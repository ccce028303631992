"""Draws a graph in Mermaid, within the limits of the settings and of GitHub."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sakura.graph.build import ImportGraph
from sakura.graph.change import ChangeGraph, Edge, Node
from sakura.graph.cycles import Ends, edges_of
from sakura.graph.sources import grammar_of
from sakura.settings import Settings
from sakura.text.markdown import code
from sakura.text.translation import Speaker

MAX_NODES = 150
MAX_EDGES = 400
MAX_CHARACTERS = 20_000
MAX_LABEL = 80
MAX_LISTED = 5

# Each style sets both the fill and the text, so that it reads the same in a light theme and a dark one.
_NODE_STYLES = {
    "added": "fill:#dafbe1,stroke:#1a7f37,color:#1f2328",
    "modified": "fill:#fff8c5,stroke:#9a6700,color:#1f2328",
    "renamed": "fill:#ddf4ff,stroke:#0969da,color:#1f2328",
    "deleted": "fill:#ffebe9,stroke:#cf222e,color:#1f2328,stroke-dasharray:4 3",
    "unchanged": "fill:#f6f8fa,stroke:#8c959f,color:#1f2328",
}
_ALARM = "stroke:#e5534b,stroke-width:3px"
# Whatever Mermaid, HTML or Markdown could take for syntax. An underscore inside a word is none, but
# `direction TB` is a statement even between quotes.
_SPECIAL = re.compile(r"[^\w ./+,@-]|(?<![^\W_])_|_(?![^\W_])|(?<=direction) ")


class Drawing(NamedTuple):
    mermaid: str
    """Empty when the change touches no source file."""
    notes: list[str]
    """Lines of Markdown to show with it: new cycles, broken imports, and what was left out."""


class Arrow(NamedTuple):
    start: str
    end: str
    line: str = "-->"
    label: str = ""
    alarm: bool = False


def draw(graph: ChangeGraph, settings: Settings, extra: Sequence[tuple[str, str, str]] = ()) -> Drawing:
    """Draw the graph, with `extra` links that imports cannot show. An end that it lacks is an unchanged file."""
    say = settings.say
    arrows = _arrows(graph, extra, say)
    ends = {path for arrow in arrows for path in (arrow.start, arrow.end)}
    nodes = {path: Node(path=path, status="unchanged") for path in ends}
    nodes |= {node.path: node for node in graph.nodes if node.path in ends or grammar_of(node.path)}
    drawing = _fit(nodes, arrows, settings, settings.pr_dependency_graph_max_files)
    return Drawing(drawing.mermaid, [*alarms(graph, say), *drawing.notes])


def draw_repository(graph: ImportGraph, settings: Settings) -> Drawing:
    arrows = [Arrow(path, target) for path in sorted(graph.imports) for target in sorted(graph.dependencies(path))]
    paths = {arrow.end for arrow in arrows} | graph.imports.keys()
    return _fit({path: Node(path=path, status="unchanged") for path in paths}, arrows, settings, 0)


def alarms(graph: ChangeGraph, say: Speaker) -> list[str]:
    """A line of Markdown for each new cycle, and for each file that is gone but still imported."""
    notes = [
        say("New import cycle: {cycle}", cycle=f"{_listed(cycle, ' → ')} → {code(cycle[0])}") for cycle in graph.cycles
    ]
    gone = {node.path: node.old_path or node.path for node in graph.nodes}
    importers: dict[str, list[str]] = {}
    for edge in graph.edges:
        if edge.status == "broken":
            importers.setdefault(gone[edge.imported], []).append(edge.importer)
    return notes + [
        say("{path} is gone, but still imported by {importers}", path=code(path), importers=_listed(importers[path]))
        for path in sorted(importers)[:MAX_LISTED]
    ]


def _listed(paths: Sequence[str], separator: str = ", ") -> str:
    return separator.join([*map(code, paths[:MAX_LISTED]), *(["…"] if len(paths) > MAX_LISTED else [])])


def _arrows(graph: ChangeGraph, extra: Sequence[tuple[str, str, str]], say: Speaker) -> list[Arrow]:
    """Make one arrow for each pair of files, the most important first."""
    looks = {
        "kept": ("-->", ""),
        "new": ("==>", say("new")),
        "removed": ("-.->", say("removed")),
        "broken": ("--x", say("broken")),
    }
    edges = {(edge.importer, edge.imported): edge for edge in graph.edges}
    arrows = {ends: Arrow(*ends, *looks[edge.status], edge.status == "broken") for ends, edge in edges.items()}
    for cycle in graph.cycles:
        for ends in edges_of(cycle):
            arrows[ends] = _in_cycle(ends, edges.get(ends), say)
    for start, end, label in extra:
        if start != end:
            arrows.setdefault((start, end), Arrow(start, end, "-.->", label))
    return sorted(arrows.values(), key=lambda arrow: (not arrow.alarm, not arrow.label))


def _in_cycle(ends: Ends, edge: Edge | None, say: Speaker) -> Arrow:
    if edge and edge.status == "new":
        return Arrow(*ends, "==>", say("new cycle"), alarm=True)
    return Arrow(*ends, "-->", say("cycle"), alarm=True)


def _fit(nodes: Mapping[str, Node], arrows: Sequence[Arrow], settings: Settings, max_changed: int) -> Drawing:
    say = settings.say
    ranked = _chosen(nodes, arrows, min(settings.pr_dependency_graph_max_nodes, MAX_NODES), max_changed)
    while True:
        kept = set(ranked)
        between = [arrow for arrow in arrows if arrow.start in kept and arrow.end in kept]
        mermaid = _render([nodes[path] for path in sorted(kept)], between[:MAX_EDGES], say) if kept else ""
        if len(mermaid.encode()) <= MAX_CHARACTERS:
            break
        ranked.pop()
    notes = []
    if len(kept) < len(nodes):
        left_out = len(nodes) - len(kept)
        note = say("Showing the {shown} most connected files; {count} left out.", shown=len(kept), count=left_out)
        notes.append(note)
    if len(between) > MAX_EDGES:
        notes.append(say("Edges left out: {count}.", count=len(between) - MAX_EDGES))
    return Drawing(mermaid, notes)


def _chosen(nodes: Mapping[str, Node], arrows: Sequence[Arrow], room: int, max_changed: int) -> list[str]:
    """The files to draw: those in trouble, then the most connected, and none that would float beside the change."""
    degree: Counter[str] = Counter()
    neighbours: dict[str, set[str]] = {path: set() for path in nodes}
    for arrow in arrows:
        degree.update((arrow.start, arrow.end))
        neighbours[arrow.start].add(arrow.end)
        neighbours[arrow.end].add(arrow.start)
    alarming = {path for arrow in arrows if arrow.alarm for path in (arrow.start, arrow.end)}
    order = sorted(nodes, key=lambda path: (path not in alarming, -degree[path], path))
    changed = [path for path in order if nodes[path].status != "unchanged"][:max_changed]
    if not changed:
        return order[:room]
    shown = set(changed)
    around = [p for p in order if nodes[p].status == "unchanged" and (p in alarming or neighbours[p] & shown)]
    # Half the room is kept for changed files, lest their importers crowd them out.
    leading = {path for path in changed[: (room + 1) // 2] if degree[path]}
    return sorted([*changed, *around], key=lambda p: (p not in alarming, p not in leading, -degree[p]))[:room]


def _render(nodes: Sequence[Node], arrows: Sequence[Arrow], say: Speaker) -> str:
    words = {"added": say("added"), "modified": say("changed"), "renamed": say("renamed"), "deleted": say("deleted")}
    ids = {node.path: f"n{number}" for number, node in enumerate(nodes)}
    lines = []
    for node in nodes:
        status = f" ({words[node.status]})" if node.status in words else ""
        lines.append(f'{ids[node.path]}["{_text(node.path)}{status}"]:::{node.status}')
    for arrow in arrows:
        label = f'|"{_text(arrow.label)}"|' if arrow.label.strip() else ""
        lines.append(f"{ids[arrow.start]} {arrow.line}{label} {ids[arrow.end]}")
    statuses = {node.status for node in nodes}
    lines += [f"classDef {status} {style}" for status, style in _NODE_STYLES.items() if status in statuses]
    if alarming := [str(number) for number, arrow in enumerate(arrows) if arrow.alarm]:
        lines.append(f"linkStyle {','.join(alarming)} {_ALARM}")
    return "\n    ".join(["graph TD", *lines])


def _text(label: str) -> str:
    """Escape a label for Mermaid. A long one loses its start, since the end of a path says the most."""
    shown = "".join(character if character.isprintable() else " " for character in label)
    shown = shown if len(shown) <= MAX_LABEL else "…" + shown[1 - MAX_LABEL :]
    return _SPECIAL.sub(lambda match: f"#{ord(match[0])};", shown)
