"""A snapshot as a model, a check or a quote may have it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sakura.change.notebooks import is_notebook, read_notebook
from sakura.ports.files import Snapshot, TreeFile
from sakura.settings import Settings
from sakura.text.encoding import decode
from sakura.text.lines import shorten
from sakura.text.secret_files import is_secret_file
from sakura.text.secrets import mask, mask_file


@dataclass(frozen=True)
class _Readable:
    snapshot: Snapshot
    masked: bool

    @property
    def files(self) -> Mapping[str, TreeFile]:
        return self.snapshot.files

    @property
    def whole(self) -> bool:
        return self.snapshot.whole

    async def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        contents = await self.snapshot.read([path for path in paths if not is_secret_file(path)])
        return {path: self._shown(path, data) for path, data in contents.items()}

    def _shown(self, path: str, data: bytes) -> bytes:
        if is_notebook(path):
            try:
                data = read_notebook(decode(data)).text.encode()
            except ValueError:
                data = b"(This is not a valid notebook.)\n"
        return mask_file(data) if self.masked else data


def readable(snapshot: Snapshot, settings: Settings | None = None) -> Snapshot:
    """Return the snapshot with credentials masked, notebooks as their source, and files of secrets closed.

    Every line keeps its number. What is read here must never be written back.
    """
    if isinstance(snapshot, _Readable):
        return snapshot
    return _Readable(snapshot, masked=settings is None or settings.scan_secrets)


def readable_hunk(path: str, hunk: str) -> str:
    """Return the hunk above a comment as a model may have it. Of a notebook's JSON, only the comment's own line."""
    if is_secret_file(path):
        return ""
    header, *lines = mask(hunk).split("\n")
    return "\n".join([header, *(shorten(line, 300) for line in lines[-1:])] if is_notebook(path) else [header, *lines])


def for_choosing_files(snapshot: Snapshot) -> Snapshot:
    """Return the snapshot without its masks, for a search that keeps only paths. Masking costs more than searching."""
    return _Readable(snapshot.snapshot, masked=False) if isinstance(snapshot, _Readable) else snapshot
