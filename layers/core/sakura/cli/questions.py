"""Set-up's dialogue in a terminal. It is all on standard error, which leaves standard output to the result."""

import getpass
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rich.text import Text

from sakura.cli.options import Invocation
from sakura.cli.screen import PINK, visible, write, write_raw
from sakura.errors import InputError

_ENDED = "the input ended before the question was answered; run `sakura setup` to go on"


@dataclass
class Questions:
    call: Invocation
    attended: bool
    warnings: list[str] = field(default_factory=list)

    def heading(self, text: str) -> None:
        write(sys.stderr, Text(f"\n{self.call.translated(text)}", f"bold {PINK}"))

    def tell(self, text: str) -> None:
        write(sys.stderr, self.call.translated(text) + "\n")  # never wrapped, so that an address can be copied whole

    def done(self, text: str) -> None:
        write(sys.stderr, Text.assemble(("✓ ", "green"), visible(self.call.translated(text))))

    def warn(self, text: str) -> None:
        self.warnings.append(text)
        self.call.warn(text)

    def ask(self, question: str, default: str | None = "", check: Callable[[str], str] = str) -> str:
        if default is not None and not self.attended:
            return check(default)
        question = self.call.translated(question)
        while True:
            write_raw(sys.stderr, visible(f"{question} [{default}]: " if default else f"{question}: "))
            with _interruptible():
                line = sys.stdin.readline()
            if not line:
                raise InputError(_ENDED)
            try:
                return check(line.strip() or default or "")
            except InputError as error:
                if not self.attended:
                    raise
                self.call.error(str(error))

    def ask_secret(self, question: str) -> str:
        if not self.attended:
            return ""
        try:
            with _interruptible():
                return getpass.getpass(f"{self.call.translated(question)}: ", sys.stderr).strip()
        except EOFError:
            raise InputError(_ENDED) from None

    def confirm(self, question: str, *, default: bool = False) -> bool:
        return self.ask(f"{question} (yes/no)", "yes" if default else "no", _yes_or_no) == "yes"


def _yes_or_no(answer: str) -> str:
    for word in ("yes", "no"):
        if word.startswith(answer.lower()):
            return word
    raise InputError("please answer yes or no")


@contextmanager
def _interruptible() -> Iterator[None]:
    """Let Ctrl-C interrupt a blocked read. Asyncio would only ask to cancel, unnoticed until the next line."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
