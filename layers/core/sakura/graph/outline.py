"""What a language gives the graph: an outline of each file, and a way to resolve outlines to files."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from sakura.graph.manifests import Manifests


class Outline(NamedTuple):
    """What one file imports, declares and uses. It depends on the content alone, so it is cached by blob."""

    imports: Sequence[str] = ()
    declares: Sequence[str] = ()
    uses: str = ""
    """Names that may belong to other files. One string with spaces between them, as they are many."""
    package: str = ""


class Links(NamedTuple):
    imports: Iterable[str | None]
    """The files that import statements lead to. None stands for one that leads out of the repository."""
    references: Iterable[str | None] = ()
    """The files that are used with no import statement, as a class of the same package is."""


type Resolve = Callable[[str, Outline], Links]


class Language(Protocol):
    def outline(self, text: str, grammar: str) -> Outline: ...

    async def resolver(self, outlines: Mapping[str, Outline], manifests: Manifests) -> Resolve:
        """Build the resolver. `outlines` has every file of the language; that of an unread file is empty."""


def names(found: Iterable[str]) -> str:
    return " ".join(sorted(set(found)))


def once(found: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(found))
