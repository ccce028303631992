"""What a review is told about the project: Sakura's memory, and the guides that the team wrote for agents."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from sakura.memory.folder import LESSONS, OVERVIEW, in_entries
from sakura.model.limits import limits
from sakura.model.tokens import estimate
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_texts
from sakura.settings import Settings
from sakura.text.prompts import render

_GUIDES = ("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md")
_FRAME_TOKENS = 60
"""For the heading, the tags, and the note that a file was cut."""
_LEAST_TOKENS = 150
"""Less than this of a guide is not worth giving."""


class Excerpt(NamedTuple):
    path: str
    text: str
    left_out: int
    """Characters."""


async def project_knowledge(trusted: Snapshot, settings: Settings) -> str:
    """Render what every batch is told of the project, or nothing. It never varies, so providers' caches hit."""
    names = (OVERVIEW, LESSONS, *_GUIDES) if settings.sakura_memory.enabled else _GUIDES
    texts = await _read(trusted, _find(trusted, names).values())
    budget = min(limits(settings, "main").window // 6, 16_000)
    return render("sakura.memory", "knowledge.jinja", excerpts=_fit(texts, budget)) if texts else ""


async def nearest_guides(trusted: Snapshot, settings: Settings, paths: Iterable[str]) -> str:
    """The AGENTS.md nearest to each path. The one at the root is project knowledge already."""
    chains = [[f"{folder}/AGENTS.md" for folder in PurePosixPath(path).parents[:-1]] for path in paths]
    found = _find(trusted, dict.fromkeys(name for chain in chains for name in chain))
    nearest = Counter(next((found[name] for name in chain if name in found), "") for chain in chains)
    guides = [path for path, _ in nearest.most_common() if path]
    budget = min(limits(settings, "main").window // 16, 6_000)
    room = max(budget // _LEAST_TOKENS, 1)
    texts = await _read(trusted, guides[:room])
    if not texts:
        return ""
    return render("sakura.memory", "guides.jinja", excerpts=_fit(texts, budget), more=len(guides[room:]))


def _find(snapshot: Snapshot, names: Iterable[str]) -> dict[str, str]:
    """The path of each name that exists, in that letter case or else in another."""
    folded = {path.lower(): path for path in snapshot.files if path[-3:].lower() == ".md"}
    paths = {name: name if name in snapshot.files else folded.get(name.lower()) for name in names}
    return {name: path for name, path in paths.items() if path}


async def _read(snapshot: Snapshot, wanted: Iterable[str]) -> dict[str, str]:
    """Read each text once, under its first name. A symlink stands for the file that it names in the repository."""
    paths = list(wanted)
    texts = await read_texts(snapshot, paths) if paths else {}
    links = {
        path: posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        for path, target in texts.items()
        if snapshot.files[path].mode == "symlink"
    }
    files = {path: text for path, text in texts.items() if path not in links}
    targets = {to for to in links.values() if to in snapshot.files and snapshot.files[to].mode != "symlink"}
    # Entries come by way of `recall` alone, which holds back those of low confidence.
    if unread := {to for to in targets if not in_entries(to)} - files.keys():
        files |= await read_texts(snapshot, unread)
    first_names: dict[str, str] = {}
    for path in paths:
        first_names.setdefault(files.get(links.get(path, path), "").strip(), path)
    return {path: text for text, path in first_names.items() if text}


def _fit(texts: Mapping[str, str], budget: int) -> Sequence[Excerpt]:
    """Cut the texts to equal shares of the budget, with what a short file leaves going to the longer ones."""
    costs = {path: estimate(text) for path, text in texts.items()}
    budget -= _FRAME_TOKENS + sum(_FRAME_TOKENS + estimate(path) for path in texts)
    kept: dict[str, str] = {}
    for path in sorted(texts, key=costs.__getitem__):
        share = max(budget, 0) // (len(texts) - len(kept))
        kept[path] = texts[path] if costs[path] <= share else _opening(texts[path], share)
        budget -= min(costs[path], share)
    return [Excerpt(path, kept[path], len(text) - len(kept[path])) for path, text in texts.items()]


def _opening(text: str, tokens: int) -> str:
    """As much of the start as fits, ending with a whole line unless that would waste much of the room."""
    while text and (cost := estimate(text)) > tokens:
        text = text[: len(text) * tokens // cost]
    whole_lines = text.rpartition("\n")[0]
    return whole_lines if len(whole_lines) > len(text) * 0.8 else text
