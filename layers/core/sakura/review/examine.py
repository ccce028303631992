"""What a claim must pass to become a finding: its quote, the filters, a second look, and maintainers' dismissals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sakura.agent.session import Session
from sakura.agent.tools import Tool
from sakura.errors import ModelFailed
from sakura.memory.recall import Recall
from sakura.ports.files import Snapshot
from sakura.records.review import Dropped, Finding, Withheld, at_least
from sakura.review.answers import Claim
from sakura.review.ground import Sides, ground, read_sides, spellings
from sakura.review.plan import Batch, Plan, Reading
from sakura.review.threads.identity import likeness, merged, raised_again, recognise
from sakura.review.verify import second_look
from sakura.text.globs import matcher


@dataclass(frozen=True)
class Examiner:
    session: Session
    plan: Plan
    head: Snapshot
    tools: Sequence[Tool]

    async def examine(self, claims: Sequence[Claim], batch: Batch) -> Reading:
        settings, known = self.plan.settings, {old.finding.id: old for old in self.plan.history.earlier}
        paths = [path for claim in claims for path in spellings(claim.path)]
        paths += [finding.path for finding in (*batch.suspects, *batch.rechecks)]
        files = await read_sides(self.head, self.plan.by_path, paths)

        grounded = [self._cited(finding) for claim in claims if (finding := ground(claim, files))]
        ignored = matcher(settings.ignore_paths)
        candidates = [*batch.suspects, *grounded]
        wanted = [f for f in candidates if at_least(f.severity, settings.min_severity) and not ignored(f.path)]
        found = [
            # It is the earlier finding that stands or falls with the verdict, so the second look is given its words.
            raised_again(known[finding.id].finding, finding) if finding.id else finding
            for finding in recognise(merged(wanted), self.plan.history.earlier)
            if not finding.id or known[finding.id].state != "closed"
        ]
        dropped = Dropped(
            unquoted=len(claims) - len(grounded),
            filtered=len(candidates) - len(wanted),
            duplicate=len(wanted) - len(found),
        )
        reading = Reading(dropped=dropped, repeated=tuple(claim.repeats for claim in claims if claim.repeats))
        if not settings.verify_findings:
            return sum(map(self._raised, found), reading)
        return reading + await self._verified(found, batch, files)

    @property
    def _memory(self) -> Recall:
        return Recall(self.plan.entries)

    async def _verified(self, found: list[Finding], batch: Batch, files: Mapping[str, Sides]) -> Reading:
        judged = found + [old for old in batch.rechecks if all(old.id != finding.id for finding in found)]
        verdicts = await second_look(self.session, self.plan, batch.context, self.tools, judged, files)
        # A verdict clears an earlier finding only where the code has changed since.
        due = {old.id for old in batch.rechecks} | {old.finding.id for old in self.plan.history.earlier if old.gone}
        reading = Reading()
        for finding, verdict in zip(judged, verdicts, strict=True):
            if isinstance(verdict, ModelFailed):
                reading += self._unverified(finding, batch, str(verdict))
            elif not verdict.keep:
                cleared = (finding.id,) if finding.id in due else ()
                reading += Reading(cleared=cleared, dropped=Dropped(refuted=finding in found))
            elif finding in found:
                reading += self._raised(finding, verdict.withhold or "")
        return reading

    def _unverified(self, finding: Finding, batch: Batch, why: str) -> Reading:
        """Leave a finding unraised and count its files as unread, so that the next run looks again."""
        say = self.plan.settings.say
        reason = say("a finding could not be given its second look: {why}", why=why)
        paths = [finding.path] if finding.path in batch.paths else batch.paths
        return Reading.failed(paths, [finding] if finding.id else [], reason)

    def _cited(self, finding: Finding) -> Finding:
        """Keep the cited entries that exist, and add their sources. A model may make up a name."""
        entries = [entry for name in finding.memory if (entry := self._memory.get(name))]
        sources = dict.fromkeys(source for entry in entries for source in entry.sources)
        return finding.model_copy(update={"memory": tuple(entry.name for entry in entries), "sources": tuple(sources)})

    def _raised(self, finding: Finding, named: str = "") -> Reading:
        """Raise the finding, or withhold it if maintainers have dismissed its kind.

        `named` is the entry that says so, by the second look.
        """
        exempt = finding.severity == "critical" or finding.id
        for entry in () if exempt else self._memory.applying([finding.path]):
            cited = entry.name in (named, *finding.memory)
            if entry.withhold and (cited or likeness(entry.withhold, finding.title) >= 0.6):
                return Reading(withheld=(Withheld(finding=finding, entry=entry.name),))
        return Reading(findings=(finding,))
