"""The index that needs no server: one blob for each repository, searched in memory."""

from array import array
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pydantic import ConfigDict, Field, ValidationError

from sakura.ports.search import Indexed, Matches
from sakura.ports.storage import Blobs
from sakura.records import Record, Stored
from sakura.search.ranking import best, keyword_scores, vector_scores


class _Row(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    terms: str
    packed: bytes
    """The vector, as 32-bit floats: a quarter of the size of JSON numbers, and far quicker to read."""

    @property
    def vector(self) -> Sequence[float]:
        return array("f", self.packed)


class _Contents(Stored):
    rows: dict[str, _Row] = Field(default_factory=dict)


@dataclass(frozen=True)
class EmbeddedIndex:
    blobs: Blobs

    async def held(self, repository: str) -> dict[str, int]:
        return {key: len(row.vector) for key, row in (await self._rows(repository)).items()}

    async def update(self, repository: str, add: Sequence[Indexed], remove: Collection[str]) -> None:
        rows = {key: row for key, row in (await self._rows(repository)).items() if key not in remove}
        rows |= {new.id: _Row(terms=" ".join(new.terms), packed=array("f", new.vector).tobytes()) for new in add}
        await self.blobs.put(_key(repository), _Contents(rows=rows).model_dump_json().encode())

    async def search(self, repository: str, terms: Sequence[str], vector: Sequence[float], count: int) -> Matches:
        rows = await self._rows(repository)
        return Matches(
            best(keyword_scores({key: row.terms.split() for key, row in rows.items()}, terms), count),
            best(vector_scores({key: row.vector for key, row in rows.items()}, vector), count),
        )

    async def drop(self, repository: str) -> None:
        await self.blobs.clear(f"{repository}/search/")

    async def _rows(self, repository: str) -> dict[str, _Row]:
        """Load the index. One that has expired, is damaged or is of another version is empty, and so is built again."""
        try:
            contents = _Contents.model_validate_json(await self.blobs.get(_key(repository)) or b"{}")
        except ValidationError:
            return {}
        return contents.rows if contents.version == _Contents().version else {}


def _key(repository: str) -> str:
    return f"{repository}/search/index.json"
