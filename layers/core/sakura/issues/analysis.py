"""Issue analysis: what the model is asked, and which parts of its answer are believed."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints

from sakura.agent.tools import Arguments, Finish
from sakura.model.tokens import estimate
from sakura.records import Record
from sakura.records.forge import Comment, IssueText
from sakura.search.terms import keywords_of
from sakura.text.lines import shorten
from sakura.text.prompts import instructions, render

DUPLICATE_CONFIDENCE = 0.75
LABEL_CONFIDENCE = 0.7
CANDIDATES = 10
_SEARCH_WORDS = 6
"""GitHub's search takes five operators."""
_MOST_FILES = 10
_LAST_COMMENTS = 10

NonEmpty = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Likelihood = Annotated[float, Field(ge=0, le=1)]


class Label(Arguments):
    name: str
    confidence: Likelihood


class Duplicate(Arguments):
    number: Annotated[int, BeforeValidator(lambda number: str(number).strip().removeprefix("#"))]
    confidence: Likelihood


class SubmittedAnalysis(Arguments):
    category: NonEmpty = Field(description="bug, feature, question, documentation, performance, security or other")
    priority: NonEmpty = Field(description="critical, high, medium or low")
    summary: NonEmpty = Field(description="What is wrong or wanted, the likely cause, and the next step.")
    labels: list[Label] = Field(default_factory=list)
    files: list[str] = Field(default_factory=list, description="Paths of the files likely involved, likeliest first.")
    duplicates: list[Duplicate] = Field(default_factory=list)


SUBMIT = Finish("submit_analysis", "Hand in the analysis. This ends the task.", SubmittedAnalysis)


class Analysis(Record):
    category: str
    priority: str
    summary: str
    labels: tuple[str, ...]
    files: tuple[str, ...]
    duplicates: tuple[tuple[IssueText, float], ...]
    """With the model's confidence, likeliest first."""


@dataclass(frozen=True)
class IssueContext:
    """An issue, with all that its analysis may name."""

    issue: IssueText
    comments: Sequence[Comment]
    candidates: Sequence[IssueText]
    labels: Mapping[str, str]
    paths: Collection[str]

    def prompt(self, tokens: int) -> str:
        """Render the prompt, within `tokens` if that can be done. A pasted log is cut before the rest is."""
        comments = [comment for comment in self.comments if not (comment.ours or comment.author.bot)]
        chars = 24_000
        while True:
            text = render(
                "sakura.issues",
                "issue_case.jinja",
                issue=self.issue,
                body=_both_ends(self.issue.body, chars),
                comments=[(c.author.login, shorten(c.body, chars // 12)) for c in comments[-_LAST_COMMENTS:]],
                candidates=[(other, shorten(other.body, chars // 24)) for other in self.candidates],
                labels={name: shorten(about, chars // 200) for name, about in self.labels.items()},
            )
            if chars < 500 or estimate(text) <= tokens:
                return text
            chars = chars * 2 // 3

    def checked(self, answer: SubmittedAnalysis) -> Analysis:
        """Keep only files that exist, labels that the repository has, and issues that GitHub's search returned."""
        spelled = {name.casefold(): name for name in self.labels}
        sure = (label.name.strip().casefold() for label in answer.labels if label.confidence >= LABEL_CONFIDENCE)
        named = (path if path in self.paths else _bare(path) for path in answer.files)
        confidence = {duplicate.number: duplicate.confidence for duplicate in answer.duplicates}
        rated = [(other, confidence.get(other.number, 0.0)) for other in self.candidates]
        return Analysis(
            category=answer.category,
            priority=answer.priority,
            summary=answer.summary,
            labels=tuple(dict.fromkeys(spelled[name] for name in sure if name in spelled)),
            files=tuple(dict.fromkeys(path for path in named if path in self.paths))[:_MOST_FILES],
            duplicates=tuple(sorted((r for r in rated if r[1] >= DUPLICATE_CONFIDENCE), key=lambda r: -r[1])),
        )


def issue_instructions(language: str) -> str:
    return instructions("sakura.issues", "issue.jinja", language, label=LABEL_CONFIDENCE, same=DUPLICATE_CONFIDENCE)


def search_words(issue: IssueText) -> list[str]:
    """The title's longest words, as those tend to be the rarest. The body's help out a title like "It broke"."""
    title = sorted(keywords_of(issue.title), key=len, reverse=True)
    if len(title) >= _SEARCH_WORDS // 2:
        return title[:_SEARCH_WORDS]
    own_words = re.sub(r"(?s:<!--.*?-->)|^#.*|https?://\S+", "", issue.body[:2000], flags=re.MULTILINE)
    return list(dict.fromkeys([*title, *sorted(keywords_of(own_words), key=len, reverse=True)]))[:_SEARCH_WORDS]


def _bare(path: str) -> str:
    return re.sub(r"^\.?/|(?::\d+(?:[-:]\d+)?|#L\d+(?:-L\d+)?)$", "", path.strip(" `"))


def _both_ends(text: str, chars: int) -> str:
    """Cut out a long text's middle. A report starts with what happened, and a traceback ends with its cause."""
    if len(text) <= chars:
        return text
    return f"{text[: chars // 2]}\n[{len(text) - chars} characters left out]\n{text[-(chars // 2) :]}"
