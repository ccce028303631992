"""Writes a review's body, and fits it to GitHub's limit. Prose is shortened to fit; what the next run needs is not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sakura.ports.forge import Reviews
from sakura.records.forge import InlineComment, Pull
from sakura.records.review import Finding, Receipt
from sakura.review.render import Writer, headline, paragraphs
from sakura.review.threads.history import History, ReviewMark
from sakura.review.threads.parts import MarkPart, posted_parts, split
from sakura.text.lines import shorten
from sakura.text.markdown import BODY_LIMIT, defuse, find_marker, marker, read_marker

END = "<!-- sakura:end -->"
_LAST_IN_OLDER_BODIES = "</details>"
_STEPS = ((None, 400), (None, 30), (400, 10), (100, 10), (0, 10))
"""Ever shorter bodies: the length of a finding's explanation, and of a list."""


@dataclass(frozen=True)
class ReviewBody:
    reviews: Reviews
    pull: Pull
    history: History
    receipt: Receipt
    writer: Writer

    async def post(self, mark: ReviewMark, comments: Sequence[InlineComment]) -> None:
        await self.reviews.post(self.pull.head, await self._written(mark, BODY_LIMIT), comments)

    async def update(self, mark: ReviewMark) -> None:
        """Rewrite our newest review, and keep what people typed above and below it."""
        review = next(review for review in self.pull.reviews if review.id == self.history.review)
        above = review.body[: found.start()] if (found := find_marker(review.body)) else ""
        _, end, below = review.body.rpartition(END if END in review.body else _LAST_IN_OLDER_BODIES)
        below = below if end else ""
        body = above + await self._written(mark, BODY_LIMIT - len(above) - len(below)) + below
        if body != review.body:
            await self.reviews.update(review.id, body)

    async def _written(self, mark: ReviewMark, room: int) -> str:
        for shorter, text in self._shorter(mark):
            if len(body := paragraphs(marker("review", shorter), text, END)) <= room:
                return body
        listed = _explained_in(mark.listed, 100)
        parts = split(mark.model_copy(update={"listed": listed, "described": {}}).model_dump_json())
        await self._keep(parts)
        opening = marker("review", ReviewMark(parts=tuple(part.digest for part in parts)))
        room -= len(paragraphs(opening, ".", END))
        texts = [text for _, text in self._shorter(mark)]
        return paragraphs(opening, next((text for text in texts if len(text) <= room), self._cut(texts[-1], room)), END)

    async def _keep(self, parts: Sequence[MarkPart]) -> None:
        """Post the parts. Those that a marker names stay as they are, so that a run that breaks off loses nothing."""
        posted = posted_parts(self.pull.reviews)
        marks = (read_marker(review.body, "review", ReviewMark) for review in self.pull.reviews if review.ours)
        needed = {digest for mark in marks if mark for digest in mark.parts} | {part.digest for part in parts}
        spare = [review for review, part in posted.items() if part.digest not in needed]
        note = self.writer.say("Sakura keeps its records of this pull request here. They are too long for one review.")
        for part in dict.fromkeys(part for part in parts if part not in posted.values()):
            body = paragraphs(marker("part", part), f"<sub>{note}</sub>")
            await (self.reviews.update(spare.pop(), body) if spare else self.reviews.post(self.pull.head, body, []))

    def _shorter(self, mark: ReviewMark) -> Iterator[tuple[ReviewMark, str]]:
        """Yield ever shorter marks, each with the text that shows it. The prompt for a coding agent goes first."""
        yield mark, self._text(mark, replace(self.writer, most=_STEPS[0][1]), "", handover=True)
        for length, most in _STEPS:
            shorter, writer = mark, replace(self.writer, most=most)
            if length is not None:
                shorter = mark.model_copy(update={"listed": _explained_in(mark.listed, length), "described": {}})
            cut = sum(short != whole for short, whole in zip(shorter.listed, mark.listed, strict=True))
            note = writer.say("Explanations shortened to fit: {count}", count=cut) if cut else ""
            yield shorter, self._text(shorter, writer, note)

    def _text(self, mark: ReviewMark, writer: Writer, note: str, *, handover: bool = False) -> str:
        receipt, writer = self.receipt, replace(writer, ids=True)
        fixed = [old.finding for old in self.history.earlier if old.finding.id in mark.fixed and not old.threaded]
        still_open = {finding.id: finding for finding in receipt.findings}
        listed = [_at(finding, still_open[finding.id]) for finding in mark.listed if finding.id in still_open]
        leading = [writer.item(finding) for finding in listed if finding.lead]
        return paragraphs(
            f"### 🌸 {headline(receipt, writer.say)}",
            writer.alert(receipt),
            defuse(mark.summary),
            f"#### {writer.say('Findings without an inline comment')}" if leading else "",
            *leading,
            writer.folded(listed),
            f"<sub>{writer.say('To close one of these, comment `/dismiss ID [REASON]`.')}</sub>" if listed else "",
            note,
            writer.fixed(fixed),
            writer.waived(receipt.waived),
            writer.handover(receipt.findings) if handover else "",
            writer.receipt(receipt),
            f"<sub>{writer.say('Comment `/help` for what you can ask of me.')}</sub>",
        )

    def _cut(self, text: str, room: int) -> str:
        note = self.writer.say("The rest does not fit here. The check run counts every finding.")
        return paragraphs(text[: max(room - len(note) - 2, 0)].rpartition("\n\n")[0], note)


def _explained_in(findings: Sequence[Finding], length: int) -> tuple[Finding, ...]:
    def cut(finding: Finding) -> Finding:
        return finding.model_copy(update={"body": shorten(finding.body, length) if length else "", "suggestion": None})

    return tuple(map(cut, findings))


def _at(posted: Finding, now: Finding) -> Finding:
    return posted.model_copy(update=now.model_dump(include={"path", "line", "end_line", "severity"}))
