"""How set-up talks with the person who runs it."""

from collections.abc import Callable
from typing import Protocol


class Dialogue(Protocol):
    """Asks and tells the person who runs set-up. Unless it is attended, every question gets its default."""

    @property
    def attended(self) -> bool: ...

    def tell(self, text: str) -> None: ...

    def done(self, text: str) -> None: ...

    def warn(self, text: str) -> None: ...

    def ask(self, question: str, default: str | None = "", check: Callable[[str], str] = str) -> str:
        """Ask a question. With no default, it waits even in a script. `check` raises InputError to ask again."""

    def ask_secret(self, question: str) -> str: ...

    def confirm(self, question: str, *, default: bool = False) -> bool: ...
