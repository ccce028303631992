"""Keeps a copy of cleared entries outside the repository, since git has none of those never committed."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from sakura.errors import InputError
from sakura.local.storage import state_folder
from sakura.records import now


def keep_cleared(files: Mapping[str, bytes]) -> Path:
    """Copy the files to a new folder, laid out as the repository was, and return that folder."""
    memory_files = state_folder() / "cleared"
    try:
        memory_files.mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"{now():%Y%m%d-%H%M%S}-", dir=memory_files))
        for path, data in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot keep a copy in {memory_files} ({error.strerror}), so nothing was removed") from error
    return folder
