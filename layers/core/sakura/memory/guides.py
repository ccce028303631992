"""What a review is told about the project: Sakura's memory, and the rules that the team wrote for its agents."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sakura.memory.folder import LESSONS, OVERVIEW, as_spelled
from sakura.memory.rule_files import Rule, read_rules, rule_files
from sakura.model.limits import limits
from sakura.model.tokens import estimate
from sakura.ports.files import Snapshot
from sakura.settings import Settings
from sakura.text.lines import shorten
from sakura.text.markdown import code_lines
from sakura.text.prompts import render

_FRAME_TOKENS = 60
"""For the heading, the tags, and the note that a file was cut."""
_LEAST_TOKENS = 150
"""Less than this of a guide is not worth giving."""
_LEAST_REPEATED = 30
"""A shorter line, such as "For example:", may mean something else each time."""


class GuideExcerpt(NamedTuple):
    path: str
    scope: str
    text: str
    left_out: int
    """Characters."""


class Guides(NamedTuple):
    prompt: str
    cut: Sequence[str]
    """The files that did not fit whole."""
    unread: Mapping[str, str]
    """Why, for each file that could not be read."""


async def project_knowledge(trusted: Snapshot, settings: Settings) -> str:
    return (await general_guides(trusted, settings)).prompt


async def nearest_guides(trusted: Snapshot, settings: Settings, paths: Iterable[str]) -> str:
    return (await guides_for(trusted, settings, paths)).prompt


async def general_guides(trusted: Snapshot, settings: Settings) -> Guides:
    """Render what every batch is told of the project, or nothing. It never varies, so providers' caches hit."""
    names = (as_spelled(trusted.files, name) for name in (OVERVIEW, LESSONS) if settings.sakura_memory.enabled)
    wanted = [Rule(name) for name in names if name in trusted.files]
    rules, unread = await read_rules(trusted, wanted + [rule for rule in rule_files(trusted.files) if not rule.folder])
    excerpts = _fit(_once([rule for rule in rules if rule.general]), min(limits(settings, "main").window // 6, 16_000))
    prompt = render("sakura.memory", "knowledge.jinja", excerpts=excerpts) if excerpts else ""
    return Guides(prompt, [excerpt.path for excerpt in excerpts if excerpt.left_out], unread)


async def guides_for(trusted: Snapshot, settings: Settings, paths: Iterable[str]) -> Guides:
    """Render the rules that hold for these files and not for all. Those that cover most of them get room first."""
    paths = list(paths)
    rules, unread = await read_rules(trusted, [rule for rule in rule_files(trusted.files) if rule.covered(paths)])
    rules = [rule for rule in _once([rule for rule in rules if rule.covered(paths)]) if not rule.general]
    budget = min(limits(settings, "main").window // 16, 6_000)
    room = max(budget // _LEAST_TOKENS, 1)
    crowded_out = sorted(rules, key=lambda rule: -len(rule.covered(paths)))[room:]
    excerpts = _fit([rule for rule in rules if rule not in crowded_out], budget)
    prompt = render("sakura.memory", "guides.jinja", excerpts=excerpts, more=len(crowded_out)) if excerpts else ""
    cut = [*(excerpt.path for excerpt in excerpts if excerpt.left_out), *(rule.path for rule in crowded_out)]
    return Guides(prompt, cut, unread)


async def guide_warnings(trusted: Snapshot, settings: Settings, batches: Iterable[Iterable[str]]) -> list[str]:
    """Say which rule files a review of these batches of paths is not given, or not in full."""
    given = [await general_guides(trusted, settings), *[await guides_for(trusted, settings, each) for each in batches]]
    say, cut = settings.say, ", ".join(dict.fromkeys(path for guides in given for path in guides.cut))
    unread = {path: why for guides in given for path, why in guides.unread.items()}
    warnings = [say("The rule file {path} was left out: {why}", path=path, why=why) for path, why in unread.items()]
    if cut:
        warnings.append(say("Rule files that did not fit the prompt whole: {names}.", names=shorten(cut, 200)))
    return warnings


def _once(rules: Sequence[Rule]) -> list[Rule]:
    """Drop the texts and lines that a rule which holds at least as widely has given already."""
    kept: list[Rule] = []
    for rule in sorted(rules, key=lambda rule: not rule.general):
        wider = [r.text for r in kept if rule.folder.startswith(r.folder) and r.globs in ((), rule.globs)]
        said = {_wording(line) for text in wider for line in text.split("\n")}
        lines, code = rule.text.split("\n"), code_lines(rule.text) if wider else set()
        news = [line for number, line in enumerate(lines) if number in code or not _is_repeat(line, said)]
        if rule.text not in wider and any(line.strip() and not line.startswith("#") for line in news):
            kept.append(replace(rule, text="\n".join(news).strip()))
    return kept


def _is_repeat(line: str, said: set[str]) -> bool:
    return len(line.encode()) >= _LEAST_REPEATED and not line.startswith(("#", "|")) and _wording(line) in said


def _wording(line: str) -> str:
    return " ".join(re.sub(r"^\s*([-*+]|\d+[.)])\s", "", line).split())


def _fit(rules: Sequence[Rule], budget: int) -> Sequence[GuideExcerpt]:
    """Cut the texts to equal shares of the budget, with what a short file leaves going to the longer ones."""
    costs = {rule: estimate(rule.text) for rule in rules}
    budget -= _FRAME_TOKENS + sum(_FRAME_TOKENS + estimate(rule.path + rule.scope) for rule in rules)
    kept: dict[Rule, str] = {}
    for rule in sorted(costs, key=costs.__getitem__):
        share = max(budget, 0) // (len(costs) - len(kept))
        kept[rule] = rule.text if costs[rule] <= share else _opening(rule.text, share)
        budget -= min(costs[rule], share)
    return [GuideExcerpt(rule.path, rule.scope, kept[rule], len(rule.text) - len(kept[rule])) for rule in costs]


def _opening(text: str, tokens: int) -> str:
    """As much of the start as fits, ending with a whole line unless that would waste much of the room."""
    while text and (cost := estimate(text)) > tokens:
        text = text[: len(text) * tokens // cost]
    whole_lines = text.rpartition("\n")[0]
    return whole_lines if len(whole_lines) > len(text) * 0.8 else text
