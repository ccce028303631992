"""The rules for a person's edit of one file in `.sakura/`, and what else it must change."""

import codecs
from contextlib import suppress
from pathlib import PurePosixPath

from sakura.errors import InputError
from sakura.learning.commit import Files
from sakura.memory.entries.collection import load_entries
from sakura.memory.entries.entry import INDEX, is_entry_file
from sakura.memory.folder import (
    ENTRIES,
    FOLDER,
    LESSONS,
    OVERVIEW,
    REFLECTIONS,
    TOPICS,
    as_spelled,
    check_path,
    short_path,
)
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import HeldSnapshot
from sakura.settings import Settings
from sakura.text.encoding import decode, encoding_of, is_binary, is_utf8
from sakura.text.translation import Speaker

MAX_CHARS = 100_000
MAX_BYTES = 4 * MAX_CHARS

_OLD_ENCODINGS = ("gb18030", "big5", "shift_jis", "euc_kr", "cp1252", "cp1251", "iso8859-1")
_SETTINGS = (f"{FOLDER}config.yml", f"{FOLDER}config.yaml")
_FIXED_NAMES = (OVERVIEW, LESSONS, *_SETTINGS, *(folder.rstrip("/") for folder in (ENTRIES, REFLECTIONS, *TOPICS)))


def limit_of(path: str, settings: Settings) -> int:
    """The most characters that a file may hold."""
    sizes = settings.sakura_memory.consolidation
    return {OVERVIEW.lower(): sizes.max_sakura_chars, LESSONS.lower(): sizes.max_memory_chars}.get(
        path.lower(), MAX_CHARS
    )


def place_for(snapshot: Snapshot, typed: str, say: Speaker) -> str:
    """Return the path at which Sakura will find a new file: with `.md`, and in the letter case that is in use."""
    if (path := as_spelled(snapshot.files, typed)) in snapshot.files:
        return path
    _check_place(snapshot, typed, say)
    parts = short_path(typed if PurePosixPath(typed).suffix else f"{typed}.md").split("/")
    if parts[0].lower() == FOLDER.rstrip("/"):
        del parts[0]
    files = [file for file in snapshot.files if file.startswith(FOLDER)]
    in_use = {*files, *(str(folder) for file in files for folder in PurePosixPath(file).parents)}
    path = FOLDER.rstrip("/")
    for part in parts:
        fixed = as_spelled(_FIXED_NAMES, f"{path}/{part}")
        path = fixed if fixed in _FIXED_NAMES else as_spelled(in_use, fixed)
    if not (path.lower().endswith(".md") or path in _SETTINGS):
        raise InputError(say("Sakura reads Markdown files and config.yml. End the name with .md."))
    return check_path(path)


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


def readings(data: bytes) -> dict[str, str]:
    """Return the text in each encoding that it may be in, or nothing if it is Unicode, which needs no guess."""
    guess = codecs.lookup(encoding_of(data)).name
    if is_utf8(data) or guess.startswith(("utf-8-sig", "utf-16", "utf-32")):
        return {}
    found = {}
    for encoding in (*_OLD_ENCODINGS, guess):
        with suppress(UnicodeDecodeError):
            found[encoding] = data.decode(encoding).replace("\r\n", "\n")
    return found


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
