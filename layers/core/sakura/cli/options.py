"""What all commands share: `-C`, `--set` and `--json`, the way they print, and their exit codes."""

import asyncio
import functools
import json
import sys
import traceback
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from typing import Any, Self

import click
from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from rich.console import RenderableType
from rich.text import Text

from sakura.cli.screen import LiveProgress, visible, write, write_raw
from sakura.cli.signals import Terminated, until_terminated
from sakura.errors import Denied, InputError, NotFound, SakuraError
from sakura.hosts.terminal import open_github_project, open_project, speaker_at
from sakura.ports.files import Snapshot
from sakura.project import Project
from sakura.records.runs import Run
from sakura.settings import Settings
from sakura.text.phrases import translated
from sakura.text.translation import Speaker


class Exit(IntEnum):
    DONE = 0
    FINDINGS = 1
    USAGE = 2
    INCOMPLETE = 3
    INTERRUPTED = 130


@dataclass(frozen=True)
class Invocation:
    """One run of a command."""

    workdir: Path
    sets: tuple[str, ...]
    json: bool
    say: Speaker = field(default_factory=Speaker)
    progress: LiveProgress = field(default_factory=LiveProgress)

    def with_setting(self, key: str, value: str | None) -> Self:
        """Add the setting that an option stands for, which outranks `--set`. None: it was not given."""
        return self if value is None else replace(self, sets=(*self.sets, f"{key}={value}"))

    def project(self, *, learn: bool = False) -> AbstractAsyncContextManager[Project]:
        return open_project(self.workdir, self.sets, progress=self.progress, learn=learn, learned=self.report)

    def github_project(self, repository: str, *, learn: bool = False) -> AbstractAsyncContextManager[Project]:
        return open_github_project(repository, self.sets, progress=self.progress, learn=learn, learned=self.report)

    async def trusted(self, project: Project) -> tuple[Snapshot, Settings]:
        """The trusted files and settings, with the settings' warnings shown."""
        snapshot, resolved = await project.trusted()
        self.warn(*resolved.warnings)
        return snapshot, resolved.settings

    def translated(self, message: str) -> str:
        """Return a message of ours in the user's language. Notes, warnings and errors get this by themselves."""
        return translated(message, self.say.language)

    def emit(self, json_value: object, text: RenderableType) -> None:
        """Print the command's result on standard output."""
        if self.json:
            self.emit_json(json_value)
        else:
            self.progress.clear()
            write(sys.stdout, text)

    def emit_json(self, value: object) -> None:
        self.progress.clear()
        plain = _as_json(value)
        text = json.dumps(plain, indent=2, ensure_ascii=False)
        if "utf" not in (sys.stdout.encoding or "").lower() or visible(text) != text:
            text = json.dumps(plain, indent=2)
        write_raw(sys.stdout, text + "\n")

    def note(self, message: str) -> None:
        """Print a message on standard error, as warnings are."""
        self._tell("", message, "")

    def warn(self, *messages: str) -> None:
        for message in messages:
            self._tell(self.say("warning: "), message, "bold yellow")

    def error(self, message: str) -> None:
        self._tell(self.say("error: "), message, "bold red")

    def report(self, run: Run) -> None:
        """Say what became of memory work."""
        tell = self.warn if run.status in ("partial", "failed") else self.note
        tell(f"Memory: {run.reason or run.status}")

    def _tell(self, label: str, message: str, style: str) -> None:
        self.progress.clear()
        write(sys.stderr, Text.assemble((label, style), visible(self.translated(message))))


def _as_json(value: object) -> object:
    """Return plain data. Each record dumps itself, since one only read inside another has no serialiser yet."""
    match value:
        case BaseModel():
            return value.model_dump(mode="json")
        case dict():
            return {key: _as_json(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(_as_json, value))
    return to_jsonable_python(value)


def shared_options(run: Callable[..., Coroutine[Any, Any, int | None]]) -> Callable[..., None]:
    """Make `async def command(call: Invocation, ...)` a click callback. What it returns is the exit code."""

    @click.option(
        "-C",
        "workdir",
        metavar="DIR",
        default=".",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="The repository, or a folder in it.",
    )
    @click.option("--set", "sets", metavar="KEY=VALUE", multiple=True, help="Override a setting. Repeatable.")
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
    @functools.wraps(run)
    def callback(workdir: Path, sets: tuple[str, ...], as_json: bool, **arguments: object) -> None:
        say = asyncio.run(speaker_at(workdir, sets))
        call = Invocation(workdir, sets, as_json, say, LiveProgress(say.language))
        try:
            sys.exit(_exit_code(call, run(call, **arguments)))
        finally:
            call.progress.clear()

    return callback


def _exit_code(call: Invocation, work: Coroutine[Any, Any, int | None]) -> int:
    try:
        return int(asyncio.run(until_terminated(work)) or Exit.DONE)
    except KeyboardInterrupt:
        call.note("Interrupted.")
        return Exit.INTERRUPTED
    except Terminated as terminated:
        with suppress(OSError):  # after SIGHUP there is no terminal to tell
            call.note("Terminated.")
        return terminated.exit_code
    except SakuraError as error:
        call.error(str(error))
        return Exit.USAGE if isinstance(error, InputError | NotFound | Denied) else Exit.INCOMPLETE
    except (click.ClickException, click.Abort):
        raise
    except Exception:  # noqa: BLE001 - Python would exit with 1, which scripts read as "done, with findings"
        call.error(f"Sakura met a fault of its own. Please report it, with this:\n{traceback.format_exc()}")
        return Exit.INCOMPLETE
