"""Changes whose faults are known, against which the reviewer is measured, and the file that lists them."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from pydantic import Field, TypeAdapter, ValidationError

from sakura.errors import InputError
from sakura.memory.entries.entry import describe_errors
from sakura.memory.entries.fields import FilePath
from sakura.ports.files import Repository
from sakura.records import Record
from sakura.records.forge import Changes
from sakura.text.encoding import decode

MAX_FILE_BYTES = 5_000_000
# These reach pip and npm, which would also take an option, a URL or a folder.
_PACKAGE, _VERSION = r"^(@\w[\w.-]*/)?\w[\w.-]*$", r"^v?\d[\w.+!-]*$"


class Fault(Record):
    path: FilePath
    lines: tuple[int, int]
    """The first and the last, after the change."""
    what: str


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    repository: Repository
    changes: Changes
    faults: tuple[Fault, ...]


class Recipe(Record):
    """A case as a file gives it: the release `base` of a package, with `paths` taken from the release `head`."""

    name: str = Field(pattern=r"^[\w@][\w@.+ -]*$")
    title: str = ""
    bugs: tuple[Fault, ...]
    registry: Literal["pypi", "npm"] | None = None
    package: str | None = Field(None, pattern=_PACKAGE)
    base: str | None = Field(None, pattern=_VERSION)
    head: str | None = Field(None, pattern=_VERSION)
    paths: tuple[FilePath, ...] = ()


def read_recipes(data: bytes) -> list[Recipe]:
    """Parse a file of cases. Raises InputError, which names the cause but not the file."""
    try:
        listed = json.loads(decode(data))
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not JSON: {error}") from None
    if not listed or not isinstance(listed, list):
        raise InputError('it must be a list of cases, as in [{"name": "…", "bugs": [{"path", "lines", "what"}]}]')
    try:
        recipes = TypeAdapter(list[Recipe]).validate_python(listed)
    except ValidationError as error:
        raise InputError(f"counting its cases from 0, {describe_errors(error)}") from None
    name, count = Counter(recipe.name for recipe in recipes).most_common(1)[0]
    if count > 1:
        raise InputError(f"it has {count} cases named {name!r}")
    return recipes
