"""Requests for vectors, within the limits of the embeddings API."""

from collections.abc import Iterator, Sequence

from sakura.model.catalogue import priced
from sakura.model.tokens import estimate, head
from sakura.ports import Json
from sakura.records.review import Usage
from sakura.settings import ModelSettings

INPUT_TOKENS = 8000
ATTEMPTS = 6
# Well under OpenAI's 2,048 and 300,000, so that a local server answers in time too.
_BATCH_INPUTS = 256
_BATCH_TOKENS = 100_000


def batches(texts: Sequence[str], input_tokens: int) -> Iterator[list[str]]:
    """Group the texts into requests. A long one is cut, and an empty one, which the API refuses, becomes a dash."""
    batch: list[str] = []
    tokens = 0
    for whole in texts:
        text = head(whole.strip(), input_tokens) or "-"
        if len(batch) == _BATCH_INPUTS or tokens + estimate(text) > _BATCH_TOKENS:
            yield batch
            batch, tokens = [], 0
        batch.append(text)
        tokens += estimate(text)
    if batch:
        yield batch


def vectors(reply: Json, count: int) -> list[list[float]]:
    rows = sorted(reply["data"], key=lambda row: row.get("index") or 0)
    found = [[float(number) for number in row["embedding"]] for row in rows]
    if len(found) != count or not all(found):
        raise ValueError(f"asked for {count} vectors")
    return found


def usage(reply: Json, prices: ModelSettings) -> Usage:
    return priced(Usage(input_tokens=(reply.get("usage") or {}).get("prompt_tokens") or 0), prices)
