"""The rules for a person's edit of one file in `.sakura/`, and what else it must change."""

import difflib
from pathlib import PurePosixPath

from sakura.errors import InputError
from sakura.learning.commit import Files
from sakura.memory.entries.collection import load_entries
from sakura.memory.entries.entry import INDEX, is_entry_file
from sakura.memory.folder import LESSONS, OVERVIEW, short_path
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import HeldSnapshot
from sakura.settings import Settings
from sakura.text.encoding import decode, is_binary
from sakura.text.lines import lines_of
from sakura.text.translation import Speaker

MAX_CHARS = 100_000
MAX_BYTES = 4 * MAX_CHARS


def limit_of(path: str, settings: Settings) -> int:
    """The most characters that a file may hold."""
    sizes = settings.sakura_memory.consolidation
    return {OVERVIEW.lower(): sizes.max_sakura_chars, LESSONS.lower(): sizes.max_memory_chars}.get(
        path.lower(), MAX_CHARS
    )


def diff_lines(before: str, after: str) -> tuple[str, ...]:
    return tuple(difflib.unified_diff(lines_of(before), lines_of(after), lineterm=""))[2:]


async def read_editable(snapshot: Snapshot, path: str, say: Speaker) -> bytes:
    """Read a file for editing; a new one is empty. Raises InputError for what is no text, and follows no link."""
    file, name = snapshot.files.get(path), short_path(path)
    if file is None:
        return b""
    if file.mode in ("symlink", "submodule"):
        raise InputError(say("{path} is a link or a submodule, which the console does not follow.", path=name))
    if file.size > MAX_BYTES:
        raise InputError(say("{path} is too large for the console. Edit it on GitHub.", path=name))
    data = (await snapshot.read([path]))[path]
    if is_binary(data):
        raise InputError(say("{path} is not a text file.", path=name))
    return data


async def files_for(snapshot: Snapshot, path: str, text: str | None, settings: Settings, say: Speaker) -> Files:
    """What to commit so that `path` holds `text` (None: is gone). Raises InputError."""
    if path.casefold() == INDEX.casefold():
        raise InputError(say("The index is rebuilt from the entries. Edit those instead."))
    if text is not None:
        _check_place(snapshot, path, say)
        text = _as_saved(text, await read_editable(snapshot, path, say), limit_of(path, settings), say)
    return {path: text, **(await _index(snapshot, path, text, say) if is_entry_file(path) else {})}


def _check_place(snapshot: Snapshot, path: str, say: Speaker) -> None:
    """Refuse a path that clashes with another: git would replace a folder with the file, or a file with its folder."""
    folded = path.casefold()
    parents = {str(parent) for parent in PurePosixPath(folded).parents}
    for other in snapshot.files:
        if other.casefold() in parents or other.casefold().startswith(f"{folded}/"):
            raise InputError(say("{other} is in the way of {path}. Choose another name.", other=other, path=path))


def _as_saved(text: str, old: bytes, limit: int, say: Speaker) -> str:
    """Check the text, and give it the file's line endings. A file already over its limit may shrink, not grow."""
    text = text.replace("\r\n", "\n")
    if "\0" in text:
        raise InputError(say("The text holds a NUL character, which would make it a binary file."))
    if len(text) > max(limit, len(decode(old))):
        raise InputError(
            say("The text has {count:,} characters, and the limit is {limit:,}.", count=len(text), limit=limit)
        )
    return text.replace("\n", "\r\n") if b"\r\n" in old else text


async def _index(snapshot: Snapshot, path: str, text: str | None, say: Speaker) -> Files:
    others = [entry.file for entry in (await load_entries(snapshot)).entries if entry.file != path]
    edited = {} if text is None else {path: text.encode()}
    entries = await load_entries(HeldSnapshot(await snapshot.read([INDEX, *others]) | edited))
    for broken in entries.broken:
        raise InputError(say("Sakura could not read this entry: {cause}", cause=broken.error))
    return entries.files()
