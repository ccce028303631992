"""What a question is asked about: a change, its findings and the talk so far. A working tree can fill it too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sakura.change.diff import FileDiff
from sakura.change.render import render_diff
from sakura.model.tokens import estimate, head
from sakura.records.review import Finding
from sakura.text.prompts import data, render

MOST_DIFF_TOKENS = 20_000
MOST_FINDINGS = 40
MOST_LISTED_FILES = 100


class Raised(NamedTuple):
    finding: Finding
    state: str = "open"
    """In words for the model, as in `fixed` or `dismissed by kim: it is cached`."""


class Said(NamedTuple):
    speaker: str
    text: str


@dataclass(frozen=True)
class Background:
    kind: Literal["change", "pull request", "issue"] = "change"
    facts: str = ""
    """One line of our own: its number, author, state and branches."""
    title: str = ""
    description: str = ""
    diffs: Sequence[FileDiff] = ()
    findings: Sequence[Raised] | None = None
    """None if the change has not been reviewed."""
    finding: Raised | None = None
    """The one that is being discussed."""
    path: str = ""
    """The file that the question was asked on."""
    line: int | None = None
    hunk: str = ""
    """That file's diff, down to the line that the question was asked on."""
    comments: Sequence[Said] = ()
    """What was said before the question, oldest first."""

    @property
    def paths(self) -> list[str] | None:
        """The files that the question concerns. None if it could be any."""
        return list(dict.fromkeys(filter(None, [self._focus, *(diff.path for diff in self.diffs)]))) or None

    def prompt(self, tokens: int) -> str:
        """Render it in about this many tokens. Each part is cut to its share, and the diffs take what is left."""
        words = render(
            "sakura.project",
            "background.jinja",
            it=self,
            description=head(self.description, min(tokens // 8, 4000)),
            findings=list(self.findings or ())[: min(MOST_FINDINGS, tokens // 1000 + 1)],
            cut=head,
            share=min(tokens // 12, 1000),
        )
        return "\n\n".join(
            filter(None, [words, self._change(min(tokens * 3 // 4 - estimate(words), MOST_DIFF_TOKENS))])
        )

    def thread(self, tokens: int) -> str:
        """Render the newest comments that fit."""
        shown: list[str] = []
        for speaker, text in reversed(self.comments):
            comment = data(f"{speaker} wrote:\n{head(text, min(tokens // 2, 1500))}", "comment")
            if (tokens := tokens - estimate(comment)) < 0:
                break
            shown.insert(0, comment)
        return "\n".join(["# What was said before", *shown]) if shown else ""

    @property
    def _focus(self) -> str:
        return self.finding.finding.path if self.finding else self.path

    def _change(self, tokens: int) -> str:
        """Show each diff that fits, the one under discussion first, and name the rest."""
        shown, rest = [], []
        for diff in sorted(self.diffs, key=lambda diff: diff.path != self._focus):
            if (diff.hunks or diff.moved) and (cost := estimate(text := render_diff(diff))) <= tokens:
                shown.append(text)
                tokens -= cost
            else:
                rest.append(f"{diff.path} ({diff.skipped or diff.unread or f'+{diff.added} -{diff.removed}'})")
        if not self.diffs:
            return ""
        return render("sakura.project", "diffs.jinja", shown=shown, rest=rest, most=MOST_LISTED_FILES)
