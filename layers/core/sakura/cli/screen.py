"""Writing to a terminal or a pipe. What others wrote is shown as text, and can never drive the terminal."""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TextIO

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.progress import BarColumn, Progress, RenderableColumn, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.segment import Segment
from rich.text import Text

from sakura.text.phrases import translated

PINK = "#f48fb1"
MAX_WIDTH = 110
PIPE_WIDTH = 200

# Escape sequences start with a control character; the rest reorder the text around them.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Spell out each control character but the tab and the newline, as in `\\x1b`."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text.replace("\r\n", "\n"))


@dataclass(frozen=True)
class Verbatim:
    """A line of code that can be copied from the screen: it keeps its tabs, and has no margin and no added break."""

    line: str
    style: str = ""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Segment(visible(self.line), console.get_style(self.style or "none"))
        yield Segment.line()


def write(stream: TextIO, content: RenderableType) -> None:
    """Write a string, made `visible`, or rich content, in which the caller has seen to that."""
    if isinstance(content, str):
        text = visible(content).removesuffix("\n") + "\n" if content else ""
    else:
        console = _console(stream)
        with console.capture() as capture:
            # In a pipe, a line stays whole for grep.
            console.print(content, soft_wrap=not console.is_terminal, crop=False)
        text = re.sub(r" +$", "", capture.get(), flags=re.MULTILINE)
    write_raw(stream, text)


def write_raw(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, errors="backslashreplace").decode(encoding))
        stream.flush()
    except BrokenPipeError:
        # The reader has seen enough (`| head`). The command still ends with its own exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _console(stream: TextIO) -> Console:
    console = Console(file=stream, markup=False, emoji=False, highlight=False)
    console.width = min(console.width, MAX_WIDTH) if console.is_terminal else PIPE_WIDTH
    return console


class _Activities:
    """Draws the activity that has lasted longest, with its seconds."""

    def __init__(self) -> None:
        self.running: list[tuple[float, str]] = []

    def __rich__(self) -> Text:
        return Text("".join(f"{what}, {time.monotonic() - since:.0f} s" for since, what in self.running[:1]), "dim")


class LiveProgress:
    """Shows progress in one line on standard error, if that is a terminal. It is gone before other output."""

    def __init__(self, language: str = "en") -> None:
        self._language = language
        self._line: Progress | None = None
        self._activities = _Activities()

    def __call__(self, stage: str, done: int = 0, total: int = 0) -> None:
        if not sys.stderr.isatty():
            return
        if self._line is None:
            self._line = Progress(
                SpinnerColumn(style=PINK),
                TextColumn("{task.description}", markup=False),
                BarColumn(bar_width=20, complete_style=PINK, pulse_style=PINK),
                TextColumn("{task.fields[count]}", style="dim"),
                TimeElapsedColumn(),
                RenderableColumn(self._activities),
                console=_console(sys.stderr),
                transient=True,
                redirect_stdout=False,
            )
            self._line.add_task("", count="", total=None)
            self._line.start()
        task = self._line.tasks[0]
        task.description, task.completed, task.total = visible(translated(stage, self._language)), done, total or None
        task.fields["count"] = f"{done}/{total}" if total else ""

    @contextmanager
    def during(self, activity: str) -> Iterator[None]:
        if self._line is None:
            self("")
        self._activities.running.append(entry := (time.monotonic(), activity))
        try:
            yield
        finally:
            self._activities.running.remove(entry)

    def clear(self) -> None:
        if self._line:
            self._line.stop()
            self._line = None
