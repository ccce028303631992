"""Changes whose faults are known, against which the reviewer is measured, and the file that lists them."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from pydantic import Field, TypeAdapter, ValidationError, ValidationInfo, field_validator, model_validator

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
_REVISION = r"\w[\w./~^-]*"


class Fault(Record):
    path: FilePath
    lines: tuple[int, int]
    """The first and the last, after the change."""
    what: str


class GoldenComment(Record):
    """A known fault that is given in words alone, with no place."""

    comment: str = Field(min_length=1)
    severity: str = ""


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    repository: Repository
    changes: Changes
    faults: tuple[Fault | GoldenComment, ...]


class Recipe(Record):
    """A case as a file gives it: two commits of a repository, or two releases of a package and the paths to take."""

    name: str = Field(pattern=r"^[\w@][\w@.+ -]*$")
    title: str = ""
    bugs: tuple[Fault, ...]
    golden: tuple[GoldenComment, ...] = ()
    repository: str | None = None
    """OWNER/REPO, or the path of a clone."""
    registry: Literal["pypi", "npm"] | None = None
    package: str | None = Field(None, pattern=_PACKAGE)
    base: str | None = None
    head: str | None = None
    paths: tuple[FilePath, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _golden_comments_stand_in_for_bugs(cls, given: object) -> object:
        return {"bugs": (), **given} if isinstance(given, dict) and "golden" in given else given

    @field_validator("base", "head")
    @classmethod
    def _is_a_revision_or_version(cls, value: str | None, info: ValidationInfo) -> str | None:
        kind, pattern = ("commit", _REVISION) if info.data.get("repository") else ("version", _VERSION)
        if value is not None and not re.fullmatch(pattern, value):
            raise ValueError(f"{value!r} is not a {kind}")
        return value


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
