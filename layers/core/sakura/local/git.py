"""Runs git so that it only reads, starts no other program, and answers the same whatever the user's config says."""

import asyncio
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from sakura.errors import InputError

_CONFIG = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.ignoreStat": "false",
    "core.quotePath": "true",
    "core.safecrlf": "false",
    "core.splitIndex": "false",
    "diff.suppressBlankEmpty": "false",
}
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
# Git sets the first four for its hooks, where they would outrank the folder that we were given.
_UNSET = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_DIFF_OPTS", "GIT_LITERAL_PATHSPECS")


class GitFailed(InputError):
    """Git refused, and the message holds what it said."""


class NoGit(GitFailed):
    """There is no git program, or no repository for it to read."""


@dataclass(frozen=True)
class Git:
    folder: Path
    config: Mapping[str, str] = field(default_factory=dict)
    index: Path | None = None
    """A scratch index, in place of the repository's."""

    async def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        process = await self._start(arguments)
        try:
            output, errors = await process.communicate(stdin)
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        if not process.returncode:
            return output
        said = errors.decode(errors="replace").strip()
        if "not a git repository" in said:
            raise NoGit(f"{self.folder} is not in a git repository; run `git init` there, or name one with -C")
        raise GitFailed(f"git {arguments[0]} failed in {self.folder}: {said.removeprefix('fatal: ')}")

    async def ask(self, *arguments: str) -> str | None:
        """Run a command and return its output as text, or None where git says no by failing."""
        try:
            return os.fsdecode(await self.run(*arguments)).removesuffix("\n")
        except NoGit:
            raise
        except GitFailed:
            return None

    async def origin(self) -> str:
        """Return `owner/repo` from the address of the remote `origin`, or nothing if there is no such remote."""
        url = await self.ask("remote", "get-url", "origin") or ""
        return "/".join(url.replace(":", "/").rstrip("/").removesuffix(".git").split("/")[-2:])

    async def records(self, *arguments: str) -> list[bytes]:
        """The output of a command that was given -z."""
        return (await self.run(*arguments)).split(b"\0")[:-1]

    async def without_filters(self) -> Self:
        """This git with clean filters off. Comparing a file would run one, which may be the repository's script."""
        keys = await self.ask("config", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process|required)$")
        off = {key: "false" if key.endswith(".required") else "" for key in (keys or "").splitlines()}
        return replace(self, config={**self.config, **off})

    async def _start(self, arguments: tuple[str, ...]) -> asyncio.subprocess.Process:
        environment = {name: value for name, value in os.environ.items() if name not in _UNSET} | _ENVIRONMENT
        if self.index:
            environment["GIT_INDEX_FILE"] = str(self.index)
        options = [part for key, value in {**_CONFIG, **self.config}.items() for part in ("-c", f"{key}={value}")]
        pipe = asyncio.subprocess.PIPE
        try:
            return await asyncio.create_subprocess_exec(
                "git", "-C", self.folder, *options, *arguments, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
            )
        except FileNotFoundError:
            raise NoGit("git is not installed, or is not on the PATH") from None


def path_name(raw: bytes) -> str:
    """Decode a path. One that is not UTF-8 gets escapes, since JSON and the model take nothing else."""
    return raw.decode(errors="backslashreplace")
