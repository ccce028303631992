"""From finding to fix in a checkout: what the command line, the MCP server and the Python clients share."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sakura.change.collect import collect
from sakura.errors import InputError
from sakura.hosts.terminal import working_tree
from sakura.jobs.reviews import review_selection
from sakura.learning.dismissed import remember_dismissal
from sakura.local.fixes import Fixes, Skipped, apply_fixes
from sakura.project import Project
from sakura.project.ask import Answer, Scene, ask
from sakura.project.background import Background, Raised
from sakura.project.logged_run import new_job
from sakura.records import Record
from sakura.records.review import Finding, Receipt, Usage, Waived
from sakura.records.scope import Scope
from sakura.review.checkout.dismissals import keep_dismissal
from sakura.review.checkout.last import LastReview, find_last, need_last
from sakura.review.threads.waivers import MOST_REASON
from sakura.text.lines import shorten

type TypedPaths = Sequence[str | os.PathLike[str]]


class Dismissal(Record):
    id: str
    finding: Finding
    reason: str = ""
    entries: tuple[str, ...] = ()
    """The files of the entries that its reason went into."""


class Checkout:
    """A project that `open_project` gave. Paths count from `workdir`, or else from the repository's root."""

    def __init__(self, project: Project, workdir: Path) -> None:
        self._project, self._tree, self._workdir = project, working_tree(project), workdir

    async def review(
        self,
        paths: TypedPaths = (),
        *,
        base: str | None = None,
        staged: bool = False,
        commit: str | None = None,
        full: bool = False,
    ) -> Receipt:
        typed = [paths] if isinstance(paths, str | os.PathLike) else paths
        from_root = tuple(self._tree.from_root(os.fspath(path), self._workdir, self._tree.root) for path in typed)
        selection = await self._tree.select(Scope(paths=from_root, base=base, staged=staged, commit=commit))
        return await review_selection(self._project, selection, full=full)

    async def findings(self) -> Receipt:
        """Return the last review, with what has been dismissed since."""
        last, say = await need_last(self._project.store), (await self._project.trusted()).settings.say
        warnings = last.receipt.warnings
        if last.branch != await self._tree.branch():
            warnings += (say("This review was made on {branch}, which is no longer checked out.", branch=last.branch),)
        return last.receipt.model_copy(update={"usage": Usage(), "warnings": warnings})

    async def fix(self, ids: Sequence[str] = (), *, dry_run: bool = False) -> Fixes:
        """Apply the suggestions of the last review's findings: those with these ids, or else all that are open."""
        last, say = await need_last(self._project.store), (await self._project.trusted()).settings.say
        chosen = dict.fromkeys(map(last.finding, [ids] if isinstance(ids, str) else ids))
        wanted = [finding for finding in last.receipt.findings if not chosen or finding in chosen]
        around = {id_: standing.around for id_, standing in last.standings.items()}
        fixes = await asyncio.to_thread(apply_fixes, self._tree.root, wanted, around, say, dry_run=dry_run)
        closed = [Skipped(id=f.id, reason=say("it is no longer open")) for f in chosen if f not in wanted]
        return fixes.model_copy(update={"skipped": (*fixes.skipped, *closed)})

    async def dismiss(self, id_: str, reason: str = "", *, remember: bool = False) -> Dismissal:
        """Close a finding for this checkout. `remember`: also save the reason in `.sakura/`, for everyone."""
        project = self._project
        last, settings = await need_last(project.store), (await project.trusted()).settings
        finding = last.finding(id_)
        if finding in last.receipt.fixed:
            raise InputError(f"{finding.id} is fixed, so there is nothing to dismiss")
        earlier = next((waived.reason for waived in last.receipt.waived if waived.finding == finding), "")
        reason = reason.strip() or earlier
        entries = await remember_dismissal(project, settings, finding, reason) if remember else []
        waived = Waived(finding=finding, how="command", reason=shorten(reason, MOST_REASON))
        await keep_dismissal(project.store, waived, last.standings.get(finding.id))
        return Dismissal(
            id=finding.id, finding=finding, reason=waived.reason, entries=tuple(entry.file for entry in entries)
        )

    async def ask(self, question: str, finding: str | None = None) -> Answer:
        """Answer a question, knowing the change and its last review. `finding` is the id of the one it is about."""
        project, background = self._project, Background()
        last = await (find_last if finding is None else need_last)(project.store)
        if last and (finding is not None or last.branch == await self._tree.branch()):
            raised = _raised(last)
            discussed = None if finding is None else raised[last.finding(finding).id]
            background = Background(findings=list(raised.values()), finding=discussed)
        scene = await self._scene(background, last.scope if last and background.findings is not None else Scope())
        return await ask(project, new_job(project, "ask"), question, scene)

    async def _scene(self, background: Background, scope: Scope) -> Scene:
        snapshot, selection = self._tree.snapshot, None
        with suppress(InputError):  # a folder without git has no change, and can be asked about all the same
            selection = await self._tree.select(scope)
        trusted = await self._project.trusted()
        if selection is None or (selection.instead == "last_commit" and background.findings is None):
            return Scene(background, trusted.snapshot, trusted.snapshot)
        changes = selection.changes
        base, head = await snapshot(changes.base), await snapshot(changes.revision)
        diffs = await collect(changes, base, head, trusted.settings)
        return Scene(replace(background, description=changes.messages, diffs=diffs), head, trusted.snapshot, base)


def _raised(last: LastReview) -> dict[str, Raised]:
    receipt = last.receipt
    raised = [
        *map(Raised, receipt.findings),
        *(Raised(waived.finding, f"dismissed: {waived.reason}".removesuffix(": ")) for waived in receipt.waived),
        *(Raised(finding, "fixed") for finding in receipt.fixed),
    ]
    return {each.finding.id: each for each in raised}
