"""Files fetched by their blob id: text in batches through GraphQL, anything else singly through REST."""

import base64
import json
from collections.abc import Iterator, Mapping

from sakura.github.remote import Remote
from sakura.github.waiting import together
from sakura.ports.files import TreeFile
from sakura.ports.snapshots import blob_id
from sakura.text.packing import pack

BATCH_FILES = 100
BATCH_BYTES = 2_000_000
LARGEST_TEXT = 500_000
"""GraphQL cuts longer text short."""


async def fetch_texts(remote: Remote, commit: str, files: Mapping[str, TreeFile]) -> dict[str, bytes]:
    """Fetch, by blob id, the files that GraphQL gives exactly. It re-encodes Latin-1, and has no binaries."""
    found = await together(_fetch_batch(remote, commit, batch) for batch in batches(files))
    return {blob: data for batch in found for blob, data in batch.items()}


async def fetch_blob(remote: Remote, blob: str) -> bytes:
    answer = await remote.client.get(remote.path(f"git/blobs/{blob}"))
    content: str = answer["content"]
    return content.encode() if answer.get("encoding") == "utf-8" else base64.b64decode(content)


def batches(files: Mapping[str, TreeFile]) -> Iterator[dict[str, TreeFile]]:
    small = [(path, file) for path, file in files.items() if file.size <= LARGEST_TEXT]
    return map(dict, pack(small, lambda item: item[1].size, BATCH_BYTES, most=BATCH_FILES))


async def _fetch_batch(remote: Remote, commit: str, files: Mapping[str, TreeFile]) -> dict[str, bytes]:
    # A JSON string is a GraphQL string too, so no path can break out of its quotes.
    expressions = (json.dumps(f"{commit}:{path}", ensure_ascii=False) for path in files)
    fields = "\n".join(
        f"f{index}: object(expression: {expression}) {{ ... on Blob {{ text isTruncated }} }}"
        for index, expression in enumerate(expressions)
    )
    document = f"query($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{ {fields} }} }}"
    answer = await remote.query("files", document)
    found = {}
    for index, file in enumerate(files.values()):
        node = answer.get(f"f{index}") or {}
        data = (node.get("text") or "").encode(errors="replace")
        if not node.get("isTruncated") and blob_id(data) == file.blob:
            found[file.blob] = data
    return found
