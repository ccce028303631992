"""Makes SIGTERM and SIGHUP end a command as Ctrl-C does, so that its check run is completed and its leases freed."""

import asyncio
import os
import signal
import threading
from collections.abc import Awaitable
from contextlib import ExitStack

GRACE_SECONDS = 20
"""How long the clean-up may take. A second signal ends the process at once."""
_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


class Terminated(Exception):
    """A signal stopped the work, which has cleaned up."""

    def __init__(self, number: int) -> None:
        self.exit_code = 128 + number


def end_at_once_when_terminated() -> None:
    """Do without the clean-up, in a command that waits for its input and so cannot be cancelled."""
    for number in _SIGNALS if threading.current_thread() is threading.main_thread() else ():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)


async def until_terminated[T](work: Awaitable[T]) -> T:
    """Await the work, or cancel it and raise Terminated when a signal asks the process to end."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    received: asyncio.Future[int] = loop.create_future()
    assert task

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        if not received.done():
            received.set_result(number)
            loop.call_soon_threadsafe(task.cancel)
            deadline = threading.Timer(GRACE_SECONDS, os._exit, [128 + number])
            deadline.daemon = True
            deadline.start()

    with ExitStack() as restore:
        for number in _SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) == signal.SIG_DFL:  # nohup has it ignored
                restore.callback(signal.signal, number, signal.signal(number, stop))
        try:
            return await work
        except asyncio.CancelledError:
            if received.done():
                raise Terminated(received.result()) from None
            raise
