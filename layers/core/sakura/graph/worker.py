"""The process in which `stoppable` runs functions. It reads calls from its input, and writes their outcomes."""

import faulthandler
import pickle
import signal
import sys
from contextlib import suppress


def serve() -> None:
    """Answer calls until the input ends, which it does when the parent is gone."""
    with suppress(EOFError, BrokenPipeError):
        while True:
            seconds, function, arguments = pickle.load(sys.stdin.buffer)
            _die_after(seconds)
            outcome: tuple[object, Exception | None]
            try:
                outcome = function(*arguments), None
            except Exception as error:  # noqa: BLE001 - the caller raises it
                outcome = None, error
            _die_after(0)
            pickle.dump(outcome, sys.stdout.buffer)
            sys.stdout.buffer.flush()


def _die_after(seconds: float) -> None:
    """End this process after so much CPU time, even inside native code; 0 calls that off.

    CPU time makes the outcome the same on a busy machine. Windows has only the wall clock.
    """
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    serve()
