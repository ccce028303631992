"""`sakura eval`: measures the reviewer on changes whose faults are known, with memory on and off."""

from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import click
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from sakura.cli.names import repository_named
from sakura.cli.options import Exit, Invocation, shared_options
from sakura.cli.screen import PINK, visible
from sakura.errors import InputError
from sakura.evaluation.cases import GoldenComment
from sakura.evaluation.loading import load_cases
from sakura.evaluation.matching import how_matched
from sakura.evaluation.replay import MemorySwitch, Replayed, past_cases, replay, scores
from sakura.evaluation.scores import Figure, Marked, Score
from sakura.learning.feedback import WHO_COUNTS
from sakura.project import Project
from sakura.text.translation import Speaker

_SIDES: dict[str, tuple[MemorySwitch, ...]] = {"both": ("on", "off"), "on": ("on",), "off": ("off",)}


@click.command("eval")
@click.argument("source", metavar="OWNER/REPO|CASES.json")
@click.option("-n", "--last", metavar="N", type=click.IntRange(1, 500), default=20, help="Pull requests. Default: 20.")
@click.option("--case", "names", metavar="NAME", multiple=True, help="Only this case of the file. Repeatable.")
@click.option(
    "--repos",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where the cases' git repositories are. Default: beside the file, or in -C.",
)
@click.option("--memory", type=click.Choice(list(_SIDES)), default="both", help="Which to measure. Default: both.")
@shared_options
async def command(
    call: Invocation, source: str, last: int, names: tuple[str, ...], repos: Path | None, memory: str
) -> Exit:
    """Review past pull requests, or a file of cases, with memory on and off. Nothing is posted or learned.

    Memory and settings are those of each change's base, so they cannot hold the answer. A pull request is taken as it
    was when a maintainer first asked for a change; its known faults are the comments that led to one.

    \b
    A file of cases is a JSON list of:
      {"name", "title", "bugs": [{"path", "lines": [first, last], "what"}],
       "registry": "pypi" or "npm", "package", "base", "head", "paths"}

    A git repository with the case's name, and the branches `main` and `change`, is used if there is one. Otherwise
    the change is `paths` of the package's release `head`, laid over its release `base`, fetched by pip or npm.

    \b
    Or a case names two commits, and the comments that a review should make:
      {"name", "title", "repository": "OWNER/REPO", "base", "head",
       "golden": [{"comment"}]}

    A clone with the name of the case or of its repository is used if there is one, and otherwise GitHub.
    """
    file, wanted = _cases_file(source, call.workdir), _SIDES[memory]
    if not file and (names or repos):
        raise InputError("--case and --repos go with a file of cases, not with a repository on GitHub")
    async with AsyncExitStack() as opened:

        async def on_github(name: str) -> Project:
            return await opened.enter_async_context(call.github_project(repository_named(name)))

        project = await (opened.enter_async_context(call.project()) if file else on_github(source))
        resolved = project.layers.without_repository()
        call.warn(*resolved.warnings)
        if not resolved.settings.model:
            call.warn("no model is set (SAKURA_MODEL), so only the entries' checks are measured")
        if file:
            folders = [repos] if repos else [file.parent, call.workdir]
            cases = await load_cases(file, names, folders, call.progress, on_github)
        elif not (cases := await past_cases(project, last)):
            raise InputError(f"{source} has no merged pull request to replay")
        elif not any(case.faults for case in cases):
            call.warn(f"no comment led to a change, so no fault is known: {WHO_COUNTS}")
        if not resolved.settings.model and any(isinstance(f, GoldenComment) for case in cases for f in case.faults):
            raise InputError("golden comments have no place, so only a model can match them: set SAKURA_MODEL")
        replayed = await replay(project, cases, wanted)

    failures = [f"{case.name} is left out: {case.failure}" for case in replayed if case.failure]
    call.warn(*failures)
    scored, notes = scores(replayed, wanted), _notes(replayed, by_model=bool(resolved.settings.model))
    told = Text(call.translated("\n".join(notes)), "dim")
    report = Group(_cases_table(replayed, wanted, call.say), Text(), _scores_table(scored, call.say), Text(), told)
    call.emit({"memory": scored, "cases": replayed, "notes": notes}, report)
    return Exit.INCOMPLETE if failures else Exit.DONE


def _cases_file(source: str, workdir: Path) -> Path | None:
    file = next((path for path in (workdir / source, Path(source)) if path.is_file()), None)
    if not file and (source.lower().endswith(".json") or "/" not in source):
        raise InputError(f"there is no file {source}; give a file of cases, or a repository as OWNER/REPO")
    return file


def _notes(replayed: Sequence[Replayed], *, by_model: bool) -> list[str]:
    notes = [
        *how_matched([fault for case in replayed for fault in case.faults], by_model=by_model),
        "A change may hold faults that nobody listed, so precision is a floor. Intervals are 95%.",
    ]
    if bare := sum(not case.had_memory for case in replayed):
        notes.append(
            f"{bare} of {len(replayed)} cases had no .sakura/ at their base: one review stands for both sides."
        )
    return notes


def _cases_table(replayed: Sequence[Replayed], wanted: Sequence[MemorySwitch], say: Speaker) -> Table:
    def cell(review: Marked) -> str:
        if review.failure:
            return say("failed")
        leading = review.leading()
        return say(
            "found {found} of {known}, comments: {comments}; leading: found {led}, comments: {leading}",
            found=sum(review.found),
            known=len(review.found),
            comments=len(review.findings),
            led=sum(leading.found),
            leading=len(leading.findings),
        )

    table = _table(say("case"), wanted, say)
    for case in replayed:
        table.add_row(visible(case.name), *(cell(case.reviews[memory]) for memory in wanted))
    return table


def _scores_table(scored: Mapping[MemorySwitch, Score], say: Speaker) -> Table:
    def cell(figure: Figure, form: str) -> str:
        if figure.value is None:
            return say("unknown")
        low, high = map(form.format, figure.interval or (0, 0))
        interval = say("{low} to {high}", low=low, high=high) + ", " if figure.interval else ""
        return f"{form.format(figure.value)} ({interval}n={figure.n})"

    accuracy = {
        "precision": (say("precision"), "{:.0%}"),
        "recall": (say("recall"), "{:.0%}"),
        "f1": ("F1", "{:.0%}"),
        "comments_per_review": (say("comments per review"), "{:.1f}"),
    }
    cost = {
        "calls_per_review": (say("model calls per review"), "{:.1f}"),
        "tokens_per_review": (say("tokens per review"), "{:,.0f}"),
        "cost_usd_per_review": (say("cost per review"), "${:.4f}"),
    }
    table, sides = _table("", list(scored), say), list(scored.values())
    table.add_row(say("cases"), *(str(score.cases) for score in sides))
    for heading, rows, records in (
        (say("leading findings"), accuracy, [score.leading for score in sides]),
        (say("all findings"), accuracy, sides),
        (say("cost"), cost, sides),
    ):
        table.add_row(Text(heading, "bold"))
        for field, (label, form) in rows.items():
            table.add_row(f"  {label}", *(cell(getattr(record, field), form) for record in records))
    return table


def _table(first: str, sides: Sequence[MemorySwitch], say: Speaker) -> Table:
    headers = [first, *(say("memory on") if side == "on" else say("memory off") for side in sides)]
    return Table(*(Column(header, overflow="fold") for header in headers), box=None, header_style=f"bold {PINK}")
