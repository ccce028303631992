"""What lives where in `.sakura/`, and which paths may be touched. Paths count from the repository's root."""

import re
from collections.abc import Collection, Iterable

from sakura.errors import InputError
from sakura.ports.files import MEMORY_FOLDER
from sakura.text.paths import with_slashes

FOLDER = MEMORY_FOLDER
OVERVIEW = f"{FOLDER}SAKURA.md"
LESSONS = f"{FOLDER}memory.md"
REFLECTIONS = f"{FOLDER}memory/"
ENTRIES = f"{FOLDER}entries/"
TOPICS = (f"{FOLDER}rules/", f"{FOLDER}docs/", f"{FOLDER}plans/")

MAX_DEPTH = 12
MAX_NAME_BYTES = 255
# Control characters, halves of surrogate pairs, and what would stop a checkout on Windows.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f\ud800-\udfff<>:"|?*\\]')


def in_folder(path: str) -> bool:
    return f"{path.lower()}/".startswith(FOLDER)


def in_entries(path: str) -> bool:
    return path.lower().startswith(ENTRIES)


def check_path(path: str) -> str:
    """The path itself, if it names a file under `.sakura/` and nothing else. Raises InputError."""
    parts = path.split("/")
    if not path.startswith(FOLDER) or ".." in parts:
        raise InputError(f"{path!r} is outside {FOLDER}, and Sakura touches nothing else")
    if _UNSAFE.search(path) or any(not part.strip(". ") or part.lower().rstrip(". ") == ".git" for part in parts):
        raise InputError(f"{path!r} is not a plain file name; use one like rules/naming.md")
    if len(parts) > MAX_DEPTH or any(len(part.encode()) > MAX_NAME_BYTES for part in parts):
        raise InputError(f"{path[:80]!r} is too long: the limits are {MAX_DEPTH} levels of {MAX_NAME_BYTES} bytes")
    return path


def full_path(typed: str) -> str:
    """Check a typed path (`rules/a.md` or `.sakura/rules/a.md`), and return it from the repository's root."""
    path = with_slashes(typed)
    if path.startswith("/"):
        raise InputError(f"{typed!r} is outside {FOLDER}; give a path relative to it, like rules/naming.md")
    return check_path(FOLDER + path.removeprefix(FOLDER))


def short_path(path: str) -> str:
    return path.removeprefix(FOLDER)


def as_spelled(paths: Collection[str], path: str) -> str:
    """`path` in the letter case that `paths` has it in, if any: two spellings are one file on many disks."""
    if path in paths:
        return path
    folded = path.casefold()
    return next((other for other in paths if other.casefold() == folded), path)


def is_reflection(path: str) -> bool:
    folded = path.lower()
    return folded.startswith(REFLECTIONS) and folded.endswith(".md") and not folded.endswith("/readme.md")


def reflections(paths: Iterable[str]) -> list[str]:
    """The reflections among `paths`, oldest first as far as names tell: by date, then by number."""
    return sorted(filter(is_reflection, paths), key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(12), path))
