"""Fits the related code into a budget, and writes it for the model."""

from collections.abc import Iterable, Sequence

from sakura.change.diff import FileDiff
from sakura.model.tokens import estimate
from sakura.review.related.search import Excerpt
from sakura.text.prompts import render


def related_prompt(excerpts: Iterable[Excerpt], pieces: Sequence[FileDiff], tokens: int, *, partial: bool) -> str:
    """Take excerpts in their order while they fit. No line is shown twice, or that the batch's diff shows."""
    in_diff = {(piece.path, line.new) for piece in pieces for line in piece.lines}
    taken: dict[str, list[Excerpt]] = {}
    for excerpt in excerpts:
        path = excerpt.file.path
        if (path, excerpt.line) in in_diff:
            continue
        earlier = taken.get(path, [])
        more = [*earlier, excerpt._replace(lines=[line for line in excerpt.lines if (path, line) not in in_diff])]
        if (cost := estimate(_section(more)) - estimate(_section(earlier))) <= tokens:
            taken[path] = more
            tokens -= cost
    return render("sakura.review", "related.jinja", sections=list(map(_section, taken.values())), partial=partial)


def _section(excerpts: Sequence[Excerpt]) -> str:
    if not excerpts:
        return ""
    file, reasons = excerpts[0].file, dict.fromkeys(excerpt.why for excerpt in excerpts)
    lines = file.numbered(line for excerpt in excerpts for line in excerpt.lines)
    return "\n".join([f"--- {file.path}: {'; '.join(reasons)}", *lines])
