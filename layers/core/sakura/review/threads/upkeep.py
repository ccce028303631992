"""Keeps each thread in step with its finding: resolved once it is fixed, and open again if the fault comes back."""

from contextlib import suppress
from dataclasses import dataclass

from sakura.errors import Denied, Refused
from sakura.ports.forge import Reviews
from sakura.records.forge import Pull
from sakura.records.review import Receipt
from sakura.review.render import paragraphs
from sakura.review.threads.history import History, ReplyMark, finding_of, is_called_fixed
from sakura.text.markdown import marker
from sakura.text.translation import Speaker


@dataclass(frozen=True)
class Upkeep:
    reviews: Reviews
    pull: Pull
    history: History
    receipt: Receipt
    say: Speaker

    async def reopen_returned(self) -> list[str]:
        """Reopen the threads of fixed findings that are back. Returns the ids of those that stay resolved."""
        returned = {finding.id for finding in self.receipt.findings}.intersection(self.history.mark.fixed)
        still_resolved = []
        for thread in self.pull.threads:
            if not (finding := finding_of(thread)) or finding.id not in returned:
                continue
            if is_called_fixed(thread):
                text = self.say("↩️ This is back as of {commit}.", commit=self.pull.head[:7])
                await self.reviews.reply(thread, paragraphs(marker("reply", ReplyMark(back=True)), text))
            try:
                if thread.resolved:
                    await self.reviews.reopen(thread)
            except (Denied, Refused):
                still_resolved.append(finding.id)
        return still_resolved

    async def resolve_fixed(self) -> None:
        just_fixed = {finding.id for finding in self.receipt.fixed}
        fixed = just_fixed | set(self.history.mark.fixed).difference(finding.id for finding in self.receipt.findings)
        for thread in self.pull.threads:
            if not (finding := finding_of(thread)) or finding.id not in fixed or thread.resolved:
                continue
            if not (said := is_called_fixed(thread)):
                text = self.say("✅ Fixed as of {commit}.", commit=self.pull.head[:7])
                await self.reviews.reply(thread, paragraphs(marker("reply", ReplyMark()), text))
            # A thread that a person has reopened stays open.
            if not said or finding.id in just_fixed:
                with suppress(Denied):  # resolving takes write access to contents; the reply tells enough
                    await self.reviews.resolve(thread)
