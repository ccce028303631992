"""Keeps a checkout's history between reviews, so that finished work is not paid for again.

Each branch, kind of comparison and set of settings has its own, so that none tells another what is new or fixed.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from pydantic import Field

from sakura.change.readable import readable
from sakura.memory.entries.collection import load_entries
from sakura.memory.folder import OVERVIEW, TOPICS
from sakura.memory.recall import applies
from sakura.memory.rule_files import rule_files
from sakura.ports.files import Snapshot
from sakura.project import Project, Trusted
from sakura.records import Record, Stored
from sakura.records.review import Finding
from sakura.records.scope import ScopedChange
from sakura.review.checkout.dismissals import Dismissals, load_dismissals
from sakura.review.description.blocks import Block
from sakura.review.fingerprints import fingerprint
from sakura.review.ground import read_sides
from sakura.review.plan import Plan
from sakura.review.receipt import ReviewResult
from sakura.review.threads.history import DescribedBlock, History, ReviewMark, local_history
from sakura.settings import Settings
from sakura.storage.runs import KEEP_SECONDS

_NO_BEARING = {
    *("fail_on", "max_concurrent_requests", "task_timeout_seconds", "max_task_tokens"),
    *("ai_api_timeout_seconds", "ai_api_idle_timeout_seconds", "ai_api_total_timeout_seconds"),
    *("enable_pr_dependency_graph", "pr_dependency_graph_max_nodes", "pr_dependency_graph_max_files"),
}
"""The settings that do not change what a finished review finds."""


class ReviewedFile(Record):
    fingerprint: str
    rules: str
    """A hash of the entries and guides that it was read under."""


class KeptHistory(Stored):
    base: str = ""
    mark: ReviewMark = ReviewMark()
    """`listed` holds every finding. What was read is in `files`, where it can be told apart by path."""
    files: dict[str, ReviewedFile] = Field(default_factory=dict)


@dataclass(frozen=True)
class CheckoutHistory:
    """The history that applies to one review."""

    project: Project
    selection: ScopedChange
    key: str
    kept: KeptHistory
    rules: Mapping[str, str]
    """For each changed file, `ReviewedFile.rules` as it is now."""
    dismissals: Dismissals

    @classmethod
    async def open(cls, project: Project, selection: ScopedChange, trusted: Trusted) -> Self:
        changes, settings, snapshot = selection.changes, trusted.settings, project.repository.snapshot
        key, paths = _key(selection, settings), {file.path for file in changes.files}
        kept = await project.store.get(key, KeptHistory) or KeptHistory(base=changes.base)
        if kept.base != changes.base:
            kept = await _on_new_base(kept, changes.base, readable(await snapshot(changes.base), settings))

        # What was dismissed in another history is known here too, wherever this change has the same code.
        dismissals, known = await load_dismissals(project.store), {finding.id for finding in kept.mark.listed}
        if others := [d.finding for d in dismissals.all if d.finding.id not in known and d.finding.path in paths]:
            standing = await _quoted_in(readable(await snapshot(changes.revision), settings), others)
            mark = dismissals.added_to(kept.mark, [f for f in others if f.id in standing and not f.deleted])
            kept = kept.model_copy(update={"mark": mark})
        return cls(project, selection, key, kept, await _rules(trusted, paths), dismissals)

    def within_scope(self) -> History:
        """Return what is known of the paths under review. A file whose rules have changed counts as not yet read."""
        scope, mark = self.selection.scope, self.kept.mark
        files = {path: file for path, file in self.kept.files.items() if scope.covers(path)}
        update = {
            "listed": tuple(finding for finding in mark.listed if scope.covers(self._path_now(finding))),
            "read": tuple(f.fingerprint for path, f in files.items() if self.rules.get(path, f.rules) == f.rules),
            "summary": mark.summary if files.keys() & self.rules.keys() and not scope.paths else "",
        }
        return local_history(mark.model_copy(update=update), self.dismissals.waivers(mark.listed))

    async def keep(self, plan: Plan, result: ReviewResult, described: Mapping[Block, DescribedBlock]) -> None:
        """Store what the review found out, beside what was known of the paths that it left alone."""
        scope, old, new = self.selection.scope, self.kept.mark, result.mark
        listed = {finding.id: finding for finding in (*new.listed, *result.new)}
        aside = {finding.id: finding for finding in old.listed if finding.id not in listed}
        # A finding outside the change, such as a broken caller, may have been put right by what was just read.
        due = [
            id_ for id_, f in aside.items() if id_ in old.undecided or (plan.fresh and f.path not in self.kept.files)
        ]
        read = set(new.read)
        files = {path: file for path, file in self.kept.files.items() if not scope.covers(path)}
        for diff in plan.diffs:
            if (printed := fingerprint(diff)) in read:
                files[diff.path] = ReviewedFile(fingerprint=printed, rules=self.rules[diff.path])
        mark = ReviewMark(
            listed=(*aside.values(), *listed.values()),
            summary=old.summary if scope.paths else new.summary,
            standings={id_: standing for id_, standing in old.standings.items() if id_ in aside} | new.standings,
            fixed=new.fixed,
            undecided=(*new.undecided, *due),
            described=dict(described),
        )
        kept = KeptHistory(base=plan.base, mark=mark, files=files)
        await self.project.store.put(self.key, kept, keep_seconds=KEEP_SECONDS)

    def _path_now(self, finding: Finding) -> str:
        standing = self.kept.mark.standings.get(finding.id)
        return standing.path if standing else finding.path


def _key(selection: ScopedChange, settings: Settings) -> str:
    scope = selection.scope
    staged = scope.staged or selection.instead == "staged"
    line = [selection.changes.head] if scope.commit else [selection.branch, staged, scope.base]
    return f"checkout/history/{_hash([line, settings.model_dump(mode='json', exclude=_NO_BEARING)])}"


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


async def _on_new_base(kept: KeptHistory, base: str, files: Snapshot) -> KeptHistory:
    """Carry a history over a rebase, or over a commit that has made reviewed work a part of the base.

    A finding on code that is now the base's has left the change. It may also be a caller that the change still
    breaks, so then every file is read again.
    """
    mark = kept.mark
    unfixed = [old.finding for old in local_history(mark, {}).earlier if old.state != "fixed"]
    in_base = await _quoted_in(files, unfixed)
    staying = {finding.id for finding in unfixed if (finding.id in in_base) == finding.deleted}
    update = {
        "listed": tuple(finding for finding in mark.listed if finding.id in staying),
        "fixed": (),
    }
    read = kept.files if len(staying) == len(unfixed) else {}
    return KeptHistory(base=base, mark=mark.model_copy(update=update), files=read)


async def _quoted_in(snapshot: Snapshot, findings: Collection[Finding]) -> set[str]:
    """Return the ids of the findings whose quote is in the snapshot."""
    files = await read_sides(snapshot, {}, (finding.path for finding in findings))
    return {f.id for f in findings if f.path in files and any(files[f.path].kept.occurrences(f.quote))}


async def _rules(trusted: Trusted, paths: Iterable[str]) -> dict[str, str]:
    """Hash, for each file, the entries and guides that apply to it. One that only withholds asks for no new reading."""
    files, least = trusted.snapshot.files, trusted.settings.sakura_memory.entries.min_confidence
    entries = (await load_entries(trusted.snapshot)).entries
    hashed = [(it, _hash([it.content, it.check])) for it in entries if it.confidence >= least and not it.withhold]
    guides = [(rule.folder, files[rule.path].blob) for rule in rule_files(files)]
    guides += [("", files[path].blob) for path in sorted(files) if path.startswith((OVERVIEW, TOPICS[0]))]

    def applying(path: str) -> list[str]:
        own = [digest for entry, digest in hashed if applies(entry, [path])]
        return sorted([*own, *(blob for folder, blob in guides if path.startswith(folder))])

    return {path: _hash(applying(path)) for path in paths}
