"""The repository with an agent's edits to `.sakura/` on top, before they are committed. It enforces the limits."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from sakura.agent.tools import ToolError
from sakura.errors import InputError
from sakura.learning.storable import storable
from sakura.memory.folder import FOLDER, as_spelled, full_path, short_path
from sakura.ports.files import Snapshot, TreeFile
from sakura.ports.snapshots import blob_id, read_texts
from sakura.text.lines import lines_of

MAX_EDITABLE_BYTES = 1_000_000


@dataclass(frozen=True)
class EditLimits:
    """What an agent may write."""

    limit: Callable[[str], int | None]
    """The most characters in the file at a path, or None if it may not be written."""
    description: str


class MemoryDraft:
    """A Snapshot too, so that the reading tools show what the writing tools did."""

    def __init__(
        self, base: Snapshot, waiting: Mapping[str, str], edit_limits: EditLimits, found: Mapping[str, str]
    ) -> None:
        self._base = base
        self._waiting = waiting
        self._edit_limits = edit_limits
        self._found = found
        self._first_found = found
        self.whole = base.whole
        self.files = {**base.files, **{path: _listing(text) for path, text in waiting.items()}}
        self.written: dict[str, str] = {}
        self.refusals: dict[str, str] = {}
        """The last reason why an edit was refused, by path."""
        self.edits = 0

    @classmethod
    async def of(
        cls, base: Snapshot, waiting: Mapping[str, str], edit_limits: EditLimits, redoing: "MemoryDraft | None"
    ) -> "MemoryDraft":
        """`redoing` is the draft that lost to a person's edit, which this one then takes care to keep."""
        paths = [
            path
            for path, file in base.files.items()
            if path.startswith(FOLDER) and edit_limits.limit(path) and _is_editable(file)
        ]
        draft = cls(base, waiting, edit_limits, await read_texts(base, paths))
        if redoing:
            draft._first_found = redoing._first_found
        return draft

    async def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        ours, wanted = {**self._waiting, **self.written}, list(paths)
        stored = await self._base.read(path for path in wanted if path not in ours)
        return stored | {path: ours[path].encode() for path in wanted if path in ours}

    @property
    def changes(self) -> dict[str, str]:
        return {path: text for path, text in self.written.items() if text != self._found.get(path)}

    @property
    def fingerprint(self) -> str:
        """Of what the editable files held, so that answers given for other text are never replayed."""
        return blob_id(repr(sorted(self._found.items())).encode())[:12]

    @property
    def their_lines(self) -> list[str]:
        """What people have written since the work began."""
        return [
            line for path, text in self._found.items() for line in _new_lines(self._first_found.get(path, ""), text)
        ]

    def text(self, path: str) -> str:
        return self.written.get(path, self._found.get(path, ""))

    def dropped_lines(self, path: str) -> list[str]:
        return _new_lines(self.text(path), self._found.get(path, ""))

    def limit(self, path: str) -> int:
        """A file that a person made larger than its limit may shrink, but not grow."""
        return max(self._edit_limits.limit(path) or 0, len(self._found.get(path, "")))

    def write(self, typed: str, content: str) -> str:
        return self._edit(typed, lambda _: content)

    def replace(self, typed: str, old: str, new: str) -> str:
        def replaced(text: str) -> str:
            wanted = old.replace("\r\n", "\n")
            if not text:
                raise ToolError(f"{typed} is empty or does not exist. Create it with write_file.")
            if not wanted or wanted not in text:
                raise ToolError(f"`old` is not in {typed}. Read the file, and copy the text to replace exactly.")
            if (times := text.count(wanted)) > 1:
                raise ToolError(f"`old` is in {typed} {times} times. Add text from around it, so that it is unique.")
            return text.replace(wanted, new)

        return self._edit(typed, replaced)

    def _edit(self, typed: str, change: Callable[[str], str]) -> str:
        path = self._writable(typed)
        try:
            text = self._acceptable(path, storable(change(self.text(path))).replace("\r\n", "\n"))
        except ToolError as error:
            self.refusals[path] = str(error)
            raise
        self.written[path], self.files[path] = text, _listing(text)
        self.edits += 1
        return f"Saved {short_path(path)}: {len(text)} of at most {self.limit(path)} characters."

    def _writable(self, typed: str) -> str:
        try:
            path = as_spelled(self.files, full_path(typed))
        except InputError as error:
            raise ToolError(f"Refused: {error}. You may write {self._edit_limits.description}.") from error
        if self._edit_limits.limit(path) is None:
            raise ToolError(f"Refused: you may write only {self._edit_limits.description}, not {typed!r}.")
        if path in self.files and not _is_editable(self.files[path]):
            raise ToolError(f"Refused: {typed} is a link, or too large to edit. Leave it as it is.")
        if any(path.startswith(f"{other}/") or other.startswith(f"{path}/") for other in self.files):
            raise ToolError(f"Refused: {typed} would be a folder and a file at once. Choose another name.")
        return path

    def _acceptable(self, path: str, text: str) -> str:
        name, limit = short_path(path), self.limit(path)
        if not text.strip():
            raise ToolError(f"Refused: that would leave {name} empty. Keep what is still true.")
        text = _keeping_edit(self._first_found.get(path, ""), self._found.get(path, ""), text)
        if len(text) > limit:
            raise ToolError(
                f"Refused: {name} would have {len(text)} characters, and its limit is {limit}. Nothing was written. "
                f"Cut at least {len(text) - limit}: merge similar lines, or drop the least useful."
            )
        return text


def _listing(text: str) -> TreeFile:
    data = text.encode()
    return TreeFile(blob_id(data), len(data))


def _is_editable(file: TreeFile) -> bool:
    return file.mode in ("file", "executable") and file.size <= MAX_EDITABLE_BYTES


def _new_lines(before: str, after: str) -> list[str]:
    known = set(lines_of(before))
    return [line for line in lines_of(after) if line.strip() and line not in known]


def _keeping_edit(before: str, theirs: str, ours: str) -> str:
    """Our text without the lines that a person has just removed, and with those they added, whatever the model did."""
    if before == theirs:
        return ours
    removed = set(_new_lines(theirs, before))
    lines = [line for line in lines_of(ours) if line not in removed]
    return "\n".join(lines + [line for line in _new_lines(before, theirs) if line not in lines]) + "\n"
