"""A file that has been edited, as its diff and as parsed code."""

from sakura.change.compare import compare_lines
from sakura.change.diff import FileDiff
from sakura.graph.definitions import structure_of
from sakura.graph.symbols import CodeFile


def edited(old, edits):
    """`edits` gives, by number, the lines that take the place of an old one."""
    new = [text for number, line in enumerate(old, 1) for text in edits.get(number, [line])]
    structure = structure_of("\n".join(new), "python")
    diff = FileDiff(path="a.py", status="modified", hunks=compare_lines(old, new))
    return diff, CodeFile("a.py", new, structure.code, structure.definitions)
