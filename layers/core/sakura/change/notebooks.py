"""A Jupyter notebook as its cells' source. Each line keeps its number in the JSON file, so comments can be anchored."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import AliasChoices, BaseModel, Field, TypeAdapter

from sakura.change.compare import compare_lines
from sakura.change.diff import Hunk, Line
from sakura.text.lines import lines_of

MAX_NOTEBOOK_BYTES = 50_000_000
_CELL_KEY = re.compile(r'(\s+)"cell_type":')
_PASTED_IMAGE = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{200,}")


class _Cell(BaseModel):
    cell_type: str
    source: list[str] | str = Field("", validation_alias=AliasChoices("source", "input"))


class _Sheet(BaseModel):
    cells: list[_Cell]


class _Worksheets(BaseModel):
    """Version 3 of the format."""

    worksheets: list[_Sheet]


_DOCUMENT: TypeAdapter[_Sheet | _Worksheets] = TypeAdapter(_Sheet | _Worksheets)


class SourceLine(NamedTuple):
    number: int
    text: str
    cell: int
    cell_type: str


@dataclass(frozen=True)
class Notebook:
    lines: Sequence[SourceLine] = ()
    in_place: bool = True
    """False where the JSON has no line for each line of source. The numbers then count the source alone."""

    @property
    def text(self) -> str:
        """The source at its line numbers, with a `# %%` above each cell. All other lines are empty."""
        rows = [""] * (self.lines[-1].number if self.lines else 0)
        for line in reversed(self.lines):
            rows[line.number - 2 : line.number] = [f"# %% cell {line.cell} ({line.cell_type})", line.text]
        return "".join(f"{row}\n" for row in rows)


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read_notebook(text: str) -> Notebook:
    """Read a notebook's cells. Raises ValueError if the text is no notebook, as after a merge conflict."""
    if not text.strip():
        return Notebook()
    content = _DOCUMENT.validate_json(text)
    cells = content.cells if isinstance(content, _Sheet) else [c for sheet in content.worksheets for c in sheet.cells]
    lines: list[SourceLine] = []
    for index, cell in enumerate(cells, 1):
        first = lines[-1].number + 2 if lines else 2
        source = enumerate(lines_of("".join(cell.source).replace("\r\n", "\n")), first)
        lines += (SourceLine(number, _PASTED_IMAGE.sub("…", row), index, cell.cell_type) for number, row in source)
    numbers = list(_source_line_numbers(text))
    if len(numbers) != len(lines):
        return Notebook(lines, in_place=False)
    return Notebook([line._replace(number=number) for line, number in zip(lines, numbers, strict=True)])


def _source_line_numbers(text: str) -> Iterator[int]:
    """Yield the numbers of the lines that hold source, in a file laid out as Jupyter saves it."""
    rows = lines_of(text)
    indent = next((key[1] for row in rows if (key := _CELL_KEY.match(row))), None)
    inside = False
    for number, row in enumerate(rows, 1):
        if inside and row.lstrip().startswith('"'):
            if row.strip() not in ('""', '"",'):
                yield number
        else:
            inside = row.rstrip() == f'{indent}"source": ['


def compare_notebooks(old: Notebook, new: Notebook, patch: Sequence[Hunk]) -> tuple[tuple[Hunk, ...], bool]:
    """Return the hunks between two notebooks' sources, and whether the JSON's `patch` shows every line of them."""
    before, after = ([f"{line.cell_type} {line.text}" for line in side.lines] for side in (old, new))
    rows = [_placed(line, old, new) for hunk in compare_lines(before, after) for line in hunk.lines]
    shown = {_place(line) for hunk in patch for line in hunk.lines}
    anchorable = bool(patch) and old.in_place and new.in_place
    anchorable = anchorable and all(_place(line) in shown for line, _ in rows if line.sign != " ")
    if anchorable:
        rows = [(line, cell) for line, cell in rows if _place(line) in shown]
    return tuple(hunk for hunk in _runs(rows) if any(line.sign != " " for line in hunk.lines)), anchorable


def _placed(line: Line, old: Notebook, new: Notebook) -> tuple[Line, str]:
    """Give a line of the sources' diff its numbers in the files, and name its cell."""
    before, after = old.lines[line.old - 1] if line.old else None, new.lines[line.new - 1] if line.new else None
    source = after or before
    assert source
    placed = Line(line.sign, before.number if before else None, after.number if after else None, source.text)
    return placed, f"cell {source.cell} ({source.cell_type})"


def _place(line: Line) -> tuple[str, int | None]:
    """Where a comment on the line would go."""
    return ("old", line.old) if line.sign == "-" else ("new", line.new)


def _runs(rows: Sequence[tuple[Line, str]]) -> Iterator[Hunk]:
    """Start a hunk wherever the numbers jump, as they do between cells."""
    runs: list[tuple[str, list[Line]]] = []
    old = new = None
    for line, cell in rows:
        if not runs or (old and line.old and line.old != old + 1) or (new and line.new and line.new != new + 1):
            runs.append((cell, []))
            old = new = None
        runs[-1][1].append(line)
        old, new = line.old or old, line.new or new
    return (Hunk(heading=cell, lines=tuple(lines)) for cell, lines in runs)
