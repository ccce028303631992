"""Finds the imports that a change leaves pointing at a file that it deletes or renames."""

import re
from collections.abc import Collection, Iterator

from sakura.graph.build import ImportGraph
from sakura.graph.sources import grammar_of

_IMPORT_PACKAGES = ("csharp", "go", "java", "kotlin", "swift")


def broken_imports(
    after: ImportGraph, restored: ImportGraph, gone: Collection[str], changed: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Yield each (importer, file that is gone). `restored` is the head's graph with those files put back."""
    outlines = [after.outlines[path] for path in changed if path in after.outlines]
    declared = {(outline.package, name) for outline in outlines for name in outline.declares}
    for target in gone:
        for path in restored.importers(target) & after.imports.keys():
            replaced = any(other in changed for other in after.dependencies(path) - restored.dependencies(path))
            if not replaced and _needs(restored, path, target, declared):
                yield path, target


def _needs(graph: ImportGraph, path: str, target: str, declared: set[tuple[str, str]]) -> bool:
    """Whether `path` misses `target`. A package's importers miss only declarations that moved to no other file."""
    if grammar_of(target) not in _IMPORT_PACKAGES or target not in graph.outlines:
        return True
    old, user = graph.outlines[target], graph.outlines[path]
    lost = {name.rpartition(" ")[2].rstrip("<") for name in old.declares if (old.package, name) not in declared}
    return not lost.isdisjoint(re.findall(r"\w+", " ".join([user.uses, *user.imports])))
