"""The files of a package's release, fetched by pip or npm as they are configured. None of its code is run."""

import asyncio
import shutil
import sys
import tarfile
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from sakura.errors import InputError
from sakura.local.storage import cache_folder

MAX_BYTES = 200_000_000


async def release_files(registry: str, package: str, version: str) -> dict[str, bytes]:
    archive = cache_folder() / "releases" / quote(f"{registry}-{package}-{version}", safe="")
    if not archive.exists():
        archive.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
            await _fetch(_command(registry, package, version), scratch)
            next(Path(scratch).iterdir()).replace(archive)
    try:
        return await asyncio.to_thread(_read_wheel if registry == "pypi" else _read_tarball, archive)
    except (zipfile.BadZipFile, tarfile.TarError, EOFError) as error:
        raise InputError(f"{archive} is damaged ({error}); delete it, and it is fetched again") from None


def _command(registry: str, package: str, version: str) -> list[str]:
    if registry == "npm":
        return [shutil.which("npm") or "npm", "pack", "--ignore-scripts", f"{package}@{version}"]
    pip = [sys.executable, "-m", "pip"] if find_spec("pip") else [shutil.which("pip3") or "pip"]
    # Anything but a wheel would have its setup code run.
    only_the_wheel = ["--only-binary", ":all:", "--no-deps", "--ignore-requires-python"]
    return [*pip, "download", *only_the_wheel, f"{package}=={version}"]


async def _fetch(command: list[str], folder: str) -> None:
    pipe, nothing = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    try:
        process = await asyncio.create_subprocess_exec(*command, cwd=folder, stdin=nothing, stdout=nothing, stderr=pipe)
    except FileNotFoundError:
        raise InputError(f"fetching {command[-1]} needs {command[0]}, which is not installed") from None
    _, errors = await process.communicate()
    if process.returncode:
        raise InputError(f"{command[-1]} could not be fetched: {errors.decode(errors='replace').strip()[-400:]}")


def _read_wheel(archive: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(archive) as wheel:
        members = [member for member in wheel.infolist() if not member.is_dir()]
        _ensure_small(archive, sum(member.file_size for member in members))
        return {member.filename: wheel.read(member) for member in members}


def _read_tarball(archive: Path) -> dict[str, bytes]:
    """The files of an npm tarball, without the one folder that holds them all."""
    with tarfile.open(archive) as tarball:
        members = [member for member in tarball if member.isfile()]
        _ensure_small(archive, sum(member.size for member in members))
        return {m.name.partition("/")[2]: file.read() for m in members if (file := tarball.extractfile(m))}


def _ensure_small(archive: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{archive.name} unpacks to more than {MAX_BYTES // 1_000_000} MB")
