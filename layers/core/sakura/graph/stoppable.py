"""Runs work on other people's text in a second process, which ends if the work overruns.

A parser or a regular expression can take minutes over a few kilobytes, and no thread can be stopped. The two processes
talk through pipes alone, since Lambda has no shared memory for `multiprocessing`.
"""

import asyncio
import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

SECONDS = 2.0
SECONDS_PER_MEGABYTE = 6.0
"""The CPU time that one text may take is the sum of these. Ordinary code needs about a tenth of it."""
MOST_OVERRUNS = 5


class Overrun(Exception):
    """The work used up its time, or crashed the parser."""


def stoppable[*Rest, T](function: Callable[[str, *Rest], T], text: str, *rest: *Rest) -> T:
    """Return `function(text, …)`, or raise what it raises, or Overrun. This blocks.

    The function must be one of a module, and the less that module imports, the sooner the worker starts.
    """
    seconds = SECONDS + SECONDS_PER_MEGABYTE * len(text) / 1e6
    result, error = _worker.call((seconds, function, (text, *rest)))
    if error:
        raise error
    return cast(T, result)


class Overruns:
    """Runs a function over many files, and keeps the paths of those that overran.

    After a few have, the others of their suffix are not tried, so that a folder of them cannot use up a review's time.
    """

    def __init__(self) -> None:
        self.paths: set[str] = set()
        self.untried: set[str] = set()

    @property
    def left_out(self) -> set[str]:
        return self.paths | self.untried

    async def run[T](self, function: Callable[..., T], arguments: Mapping[str, tuple[Any, ...]]) -> dict[str, T]:
        """Return the result for each path that has one. A path's first argument is its text."""
        return await asyncio.to_thread(self._run, function, arguments) if arguments else {}

    def _run[T](self, function: Callable[..., T], arguments: Mapping[str, tuple[Any, ...]]) -> dict[str, T]:
        results = {}
        for path, given in arguments.items():
            if sum(Path(other).suffix == Path(path).suffix for other in tuple(self.paths)) >= MOST_OVERRUNS:
                self.untried.add(path)
                continue
            try:
                results[path] = stoppable(function, *given)
            except Overrun:
                self.paths.add(path)
        return results


class _Worker:
    """Starts when it is first called, and again after it has died."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, message: object) -> Any:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.stop()
                self._process = _start()
            assert self._process.stdin and self._process.stdout
            try:
                self._process.stdin.write(pickle.dumps(message))
                self._process.stdin.flush()
                return pickle.load(self._process.stdout)
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                self.stop()
                raise Overrun from None
            except BaseException:
                self.stop()  # or the next call would get this one's answer
                raise

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()


def _start() -> subprocess.Popen[bytes]:
    # -P keeps the working folder off the path: it is the repository under review, whose code must never run.
    folders = [str(Path(__file__).parents[2]), *filter(os.path.isabs, sys.path)]
    return subprocess.Popen(
        [sys.executable, "-P", "-S", "-m", "sakura.graph.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(folders)},
        start_new_session=True,
    )


_worker = _Worker()
atexit.register(_worker.stop)
