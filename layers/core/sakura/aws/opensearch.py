"""The index on Amazon OpenSearch: a Serverless collection of the NextGen kind, or a domain of version 2.17 or later.

Repositories share it, and every query names one. A vector field's size is fixed when its index is made, so there is
one index for each number of dimensions: `sakura-passages-1536`, and `sakura-passages-0` for keywords alone.
"""

import asyncio
import re
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from sakura.errors import SearchDown
from sakura.ports import Json
from sakura.ports.search import Indexed, Matches

if TYPE_CHECKING:
    from opensearchpy import OpenSearch

PREFIX = "sakura-passages-"
WAKE_SECONDS = 45
"""An idle collection sleeps, and takes up to 30 seconds to wake."""
REFRESH_SECONDS = 20
"""Serverless shows a write after about 10 seconds, and cannot be told to hurry."""
PAUSE_SECONDS = 0.5
PAGE = 1000
_BUSY = (429, 502, 503, 504)


class OpenSearchIndex:
    def __init__(self, endpoint: str, *, serverless: bool | None = None, wait_seconds: float | None = None) -> None:
        """`serverless` is needed only for an endpoint under a name of one's own.

        `wait_seconds` is for a caller that cannot wait for a collection to wake.
        """
        self._wait_seconds = wait_seconds or WAKE_SECONDS
        self._endpoint = endpoint if "://" in endpoint else f"https://{endpoint}"
        self._serverless = ".aoss." in endpoint if serverless is None else serverless

    async def held(self, repository: str) -> dict[str, int]:
        return await self._run(lambda: dict(self._list(repository)))

    async def update(self, repository: str, add: Sequence[Indexed], remove: Collection[str]) -> None:
        await self._run(lambda: self._write(repository, add, remove))
        # Waiting spares the next search an empty answer, and the next writer paying for the same vectors.
        added = {(passage.id, len(passage.vector)) for passage in add}
        removed = set(remove) - {passage.id for passage in add}
        deadline = time.monotonic() + min(REFRESH_SECONDS, self._wait_seconds)
        while time.monotonic() < deadline:
            held = await self.held(repository)
            if added <= held.items() and removed.isdisjoint(held):
                return
            await asyncio.sleep(PAUSE_SECONDS)

    async def search(self, repository: str, terms: Sequence[str], vector: Sequence[float], count: int) -> Matches:
        def scores(dimensions: int | str, query: Json) -> dict[str, float]:
            hits = self._hits(dimensions, {"size": count, "query": query})
            return {hit["_source"]["id"]: hit["_score"] for hit in hits}

        words = {"bool": {"filter": _of(repository), "must": {"match": {"terms": " ".join(dict.fromkeys(terms))}}}}
        # Outside the knn clause, the filter would run after other repositories had taken the k places.
        near = {"knn": {"vector": {"vector": list(vector), "k": count, "filter": _of(repository)}}}
        return await self._run(
            lambda: Matches(scores("*", words) if terms else {}, scores(len(vector), near) if vector else {})
        )

    async def drop(self, repository: str) -> None:
        await self.update(repository, (), await self.held(repository))

    def _list(self, repository: str) -> Iterator[tuple[str, int]]:
        body: Json = {"size": PAGE, "query": _of(repository), "sort": [{"id": "asc"}]}
        while True:
            hits = self._hits("*", body)
            yield from ((hit["_source"]["id"], int(hit["_index"].removeprefix(PREFIX))) for hit in hits)
            if len(hits) < PAGE:
                return
            body["search_after"] = hits[-1]["sort"]

    def _hits(self, dimensions: int | str, body: Json) -> list[Json]:
        from opensearchpy import NotFoundError

        try:
            answer = self._client.search(
                index=f"{PREFIX}{dimensions}", body=body | {"_source": ["id"]}, params={"ignore_unavailable": "true"}
            )
        except NotFoundError:  # no index has been made yet
            return []
        if not isinstance(answer, dict) or "hits" not in answer:
            raise SearchDown("the search endpoint did not answer as OpenSearch does")
        if answer["timed_out"] or answer["_shards"]["failed"]:
            raise SearchDown("OpenSearch could search only a part of the index")
        return list(answer["hits"]["hits"])

    def _write(self, repository: str, add: Sequence[Indexed], remove: Collection[str]) -> None:
        from opensearchpy.helpers import bulk

        def address(key: str, dimensions: int) -> Json:
            return {"_index": f"{PREFIX}{dimensions}", "_id": f"{repository}:{key}"}

        # Serverless has no delete by query.
        held = self._list(repository) if remove else ()
        actions = [address(key, size) | {"_op_type": "delete"} for key, size in held if key in remove]
        for passage in add:
            source = {"repository": repository, "id": passage.id, "terms": " ".join(passage.terms)}
            vector = {"vector": list(passage.vector)} if passage.vector else {}
            actions.append(address(passage.id, len(passage.vector)) | {"_source": source | vector})
        for dimensions in {len(passage.vector) for passage in add}:
            self._create(dimensions)
        _, errors = bulk(
            self._client, actions, chunk_size=100, raise_on_error=False, max_retries=4, initial_backoff=PAUSE_SECONDS
        )
        if refused := [item for error in errors for item in error.values() if "error" in item]:
            reason = refused[0]["error"]["type"]
            raise SearchDown(f"OpenSearch refused {len(refused)} of {len(actions)} changes: {reason}")

    def _create(self, dimensions: int) -> None:
        from opensearchpy import RequestError

        try:
            self._client.indices.create(index=f"{PREFIX}{dimensions}", body=_layout(dimensions, self._serverless))
        except RequestError as error:
            if error.error != "resource_already_exists_exception":
                raise

    async def _run[T](self, work: Callable[[], T]) -> T:
        """Run a request in a thread, and again while the server wakes: all that we send is safe to send twice."""
        from botocore.exceptions import BotoCoreError
        from opensearchpy import ConnectionTimeout, OpenSearchException, TransportError

        deadline = time.monotonic() + self._wait_seconds
        while True:
            try:
                return await asyncio.to_thread(work)
            except (OpenSearchException, BotoCoreError) as error:
                busy = isinstance(error, TransportError) and error.status_code in _BUSY
                if not (busy or isinstance(error, ConnectionTimeout)) or time.monotonic() > deadline:
                    raise SearchDown(f"OpenSearch failed: {_cause(error)}") from error
            await asyncio.sleep(PAUSE_SECONDS)

    @cached_property
    def _client(self) -> "OpenSearch":
        import boto3
        from opensearchpy import OpenSearch, Urllib3AWSV4SignerAuth

        session = boto3.Session()
        named = re.search(r"\.([a-z]{2}(?:-[a-z]+)+-\d+)\.", self._endpoint)
        region, credentials = named[1] if named else session.region_name, session.get_credentials()
        if not (region and credentials):
            raise SearchDown("OpenSearch needs an AWS region and credentials, and one of them is not set")
        signer = Urllib3AWSV4SignerAuth(credentials, region, "aoss" if self._serverless else "es")
        return OpenSearch(self._endpoint, http_auth=signer, timeout=self._wait_seconds, max_retries=0, pool_maxsize=10)


def _of(repository: str) -> Json:
    return {"term": {"repository": repository}}


def _layout(dimensions: int, serverless: bool) -> Json:
    fields: Json = {
        "repository": {"type": "keyword"},
        "id": {"type": "keyword"},
        "terms": {"type": "text", "analyzer": "whitespace"},
    }
    if not dimensions:
        return {"mappings": {"properties": fields}}
    fields["vector"] = {"type": "knn_vector", "dimension": dimensions, "space_type": "cosinesimil"}
    if not serverless:
        # NextGen refuses to be given an engine, while a domain's default one may be unable to filter.
        fields["vector"]["method"] = {"name": "hnsw", "engine": "lucene"}
    return {"settings": {"index": {"knn": True}}, "mappings": {"properties": fields}}


def _cause(error: Exception) -> str:
    """The status and the kind of error. Receipts are public, and the full text would name hosts and roles."""
    from opensearchpy import TransportError

    if isinstance(error, TransportError) and isinstance(error.status_code, int):
        kind = re.fullmatch(r"[\w ]{1,60}", str(error.error))
        return f"{error.status_code} {kind[0]}" if kind else f"HTTP {error.status_code}"
    return type(error).__name__
