"""Adds to each batch the code that its diff does not show, within the budgets of `review_effort`."""

from collections.abc import Sequence
from typing import NamedTuple

from sakura.graph.symbols import CodeFile, Symbols
from sakura.ports.snapshots import read_texts
from sakura.review.batches import tokens_of
from sakura.review.plan import Batch, Plan
from sakura.review.related.prompt import related_prompt
from sakura.review.related.search import RelatedCode
from sakura.review.widening import widened
from sakura.text.lines import lines_of

MAX_FILE_BYTES = 10_000_000


class _Budget(NamedTuple):
    """So many tokens for a batch, and a share of its diff's on top."""

    tokens: int
    share: float

    def of(self, diff_tokens: int) -> int:
        return self.tokens + int(self.share * diff_tokens)


_WIDENING = {"quick": _Budget(600, 0.15), "standard": _Budget(2200, 0.25), "deep": _Budget(5000, 0.5)}
_RELATED = {"quick": _Budget(0, 0), "standard": _Budget(1500, 0.1), "deep": _Budget(4000, 0.3)}


async def with_code(batches: Sequence[Batch], plan: Plan, symbols: Symbols, room: int) -> list[Batch]:
    """Widen each batch's hunks and find its related code, as far as `room` is left beside its diff."""
    effort = plan.settings.review_effort
    shown = [plan.by_path[path] for path in dict.fromkeys(piece.path for batch in batches for piece in batch.pieces)]
    files = await _files(symbols, [diff.path for diff in shown if diff.status in ("modified", "renamed")])
    links = [(edge.importer, edge.imported) for edge in plan.graph.edges]
    related = await RelatedCode.of(shown if _RELATED[effort].tokens else [], symbols, links)

    async def with_more(batch: Batch) -> Batch:
        size = sum(map(tokens_of, batch.pieces))
        pieces = widened(batch.pieces, plan.by_path, files, min(_WIDENING[effort].of(size), room - size))
        tokens = min(_RELATED[effort].of(size), room - sum(map(tokens_of, pieces)))
        text = related_prompt(await related.excerpts(batch.paths), pieces, tokens, partial=len(batches) > 1)
        return batch.model_copy(update={"pieces": tuple(pieces), "related": text})

    return [await with_more(batch) for batch in batches]


async def _files(symbols: Symbols, paths: Sequence[str]) -> dict[str, CodeFile]:
    """Return the files, with no definitions for those that cannot be parsed."""
    parsed, sizes = await symbols.files(paths), symbols.snapshot.files
    others = [path for path in paths if path not in parsed and path in sizes and sizes[path].size <= MAX_FILE_BYTES]
    texts = await read_texts(symbols.snapshot, others) if others else {}
    return parsed | {path: CodeFile(path, lines_of(text), [], []) for path, text in texts.items()}
