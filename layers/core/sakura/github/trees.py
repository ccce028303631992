"""The list of a commit's files, from GitHub and as it is kept in the blobs."""

import json
import zlib
from collections.abc import Mapping

from sakura.github.remote import Remote
from sakura.github.waiting import together
from sakura.ports import Json
from sakura.ports.files import Mode, TreeFile

_MODES: dict[str, Mode] = {"100755": "executable", "120000": "symlink", "160000": "submodule"}


async def fetch_tree(remote: Remote, tree: str, folder: str = "") -> dict[str, TreeFile]:
    """List the files of a tree or a commit. A listing that GitHub cut short is walked folder by folder."""
    path = remote.path(f"git/trees/{tree}")
    listing = await remote.client.get(path, recursive=1)
    if not listing.get("truncated"):
        return _files(listing["tree"], folder)
    listing = await remote.client.get(path)
    files = _files(listing["tree"], folder)
    folders = [entry for entry in listing["tree"] if entry["type"] == "tree"]
    for inner in await together(fetch_tree(remote, entry["sha"], f"{folder}{entry['path']}/") for entry in folders):
        files |= inner
    return files


def tree_entry(path: str, file: TreeFile | None) -> Json:
    """A file as the git data API takes it. None deletes."""
    mode = next((number for number, name in _MODES.items() if file and file.mode == name), "100644")
    return {"path": path, "mode": mode, "type": "commit" if mode == "160000" else "blob", "sha": file and file.blob}


def dump_tree(files: Mapping[str, TreeFile]) -> bytes:
    return zlib.compress(json.dumps(files).encode(), 1)


def load_tree(data: bytes) -> dict[str, TreeFile]:
    return {path: TreeFile(*file) for path, file in json.loads(zlib.decompress(data)).items()}


def _files(entries: list[Json], folder: str) -> dict[str, TreeFile]:
    return {
        folder + entry["path"]: TreeFile(entry["sha"], entry.get("size") or 0, _MODES.get(entry["mode"], "file"))
        for entry in entries
        if entry["type"] != "tree"
    }
