"""Finds the call sites of what a change alters and the definitions that it calls, and scores each as worth showing.

Names are matched as text, since no types are known. So a match counts only if the name is distinctive, or the two files
are linked: one imports the other, or names its class or module.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from sakura.change.diff import FileDiff
from sakura.change.kinds import is_test
from sakura.graph.definitions import Definition, family_of
from sakura.graph.paths import distance
from sakura.graph.symbols import CodeFile, Symbols, is_foreign
from sakura.graph.words import may_define, module_name, plain, words_in, words_of
from sakura.review.related.names import Altered, Callee, altered, callees, is_distinctive, text_before

FEW_FILES = 30
"""A name that stands in more files than this is followed only into linked files."""
FILES_PER_NAME = 4
SITES_PER_FILE = 3
MOST_FILES = 40
"""For one batch, how many files are parsed for call sites, and as many for definitions."""
MOST_DEFINITION_LINES = 40
MOST_NAMED_LINES = 15
"""For a constant or a type, which is only named."""
MOST_CALL_LINES = 10

_WORTH = {"removed": 10.0, "signature changed": 9.0, "changed": 5.0}
_IN_TESTS = 0.3
_IN_OWN_FILE = 0.6
_IMPORT_BY_NAME = ("javascript", "python")


class Excerpt(NamedTuple):
    file: CodeFile
    line: int
    """The call, or the definition's name. If the diff shows this line, the excerpt adds nothing."""
    lines: Sequence[int]
    why: str
    worth: float


@dataclass(frozen=True)
class RelatedCode:
    symbols: Symbols
    files: Mapping[str, CodeFile]
    altered: Mapping[str, list[Altered]]
    callees: Mapping[str, list[Callee]]
    importers: Mapping[str, set[str]]
    naming: Mapping[str, set[str]]
    """For each name of interest, the files that hold it."""

    @classmethod
    async def of(cls, diffs: Sequence[FileDiff], symbols: Symbols, links: Sequence[tuple[str, str]]) -> Self:
        """Search the repository once, for the whole change. `links` are pairs of an importer and a changed file."""
        diffs = [diff for diff in diffs if family_of(diff.path)]
        files = await symbols.files(diff.path for diff in diffs)
        old = await symbols.parse(
            {
                diff.path: text_before(diff, files[diff.path].lines if diff.path in files else [])
                for diff in diffs
                if diff.status == "deleted" or (diff.status != "added" and diff.path in files and diff.hunks)
            }
        )
        changes = {diff.path: altered(diff, old[diff.path], files.get(diff.path)) for diff in diffs if diff.path in old}
        calls = {diff.path: callees(diff, files[diff.path]) for diff in diffs if diff.path in files}
        importers: dict[str, set[str]] = defaultdict(set)
        for importer, imported in links:
            importers[imported].add(importer)

        naming = await _files_naming(symbols, files, changes, calls, {importer for importer, _ in links})
        return cls(symbols, files, changes, calls, importers, naming)

    async def excerpts(self, paths: Sequence[str]) -> list[Excerpt]:
        """For some of the changed files, the most worth showing first."""
        found = [*await self._call_sites(paths), *await self._definitions(paths)]
        return sorted(found, key=lambda excerpt: -excerpt.worth)

    async def _call_sites(self, paths: Sequence[str]) -> list[Excerpt]:
        changes = [(path, change) for path in paths for change in self.altered.get(path, ())]
        changes.sort(key=lambda each: (is_test(each[0]), -_WORTH[each[1].how]))
        users = [(path, change, self._users(path, change)) for path, change in changes]
        by_turns = [found[rank] for rank in range(FILES_PER_NAME) for _, _, found in users if rank < len(found)]
        files = await self.symbols.files(list(dict.fromkeys(by_turns))[:MOST_FILES])
        excerpts = []
        for path, change, found in users:
            sites = [
                (files[user], line) for user in found if user in files for line in _sites(files[user], path, change)
            ]
            for rank, (file, line) in enumerate(sites):
                worth = _WORTH[change.how] / (1 + rank / 2) * (_IN_TESTS if is_test(file.path) else 1)
                worth *= _IN_OWN_FILE if file.path == path and change.how == "changed" else 1
                excerpts.append(Excerpt(file, line, _around(file, line), f"uses {change.name} ({change.how})", worth))
        return excerpts

    def _users(self, path: str, change: Altered) -> list[str]:
        """The files that may use a changed definition: the project's code before its tests, the linked first."""
        naming = self._naming(change.name, path)
        linked = naming & {path, *self.importers[path], *(self.naming[change.owner] if change.owner else ())}
        users = naming if is_distinctive(change.name) and len(naming) <= FEW_FILES else linked
        ordered = sorted(users, key=lambda user: (is_test(user), user not in linked, distance(path, user), user))
        return [user for user in ordered[: 4 * FILES_PER_NAME] if not is_foreign(user)][:FILES_PER_NAME]

    async def _definitions(self, paths: Sequence[str]) -> list[Excerpt]:
        wanted = []
        for path in sorted(filter(self.callees.__contains__, paths), key=is_test):
            file = self.files[path]
            mentioned = _mentioned(file)
            imported = words_of(code for line, code in enumerate(file.code, 1) if file.is_import(line))
            for callee in self.callees[path]:
                homes = self._homes(path, callee, mentioned)
                if family_of(path) in _IMPORT_BY_NAME and not _may_be_foreign(callee, imported):
                    homes = {home: linked for home, linked in homes.items() if home == path}
                wanted.append((path, callee, homes))
        candidates = list(dict.fromkeys(home for _, _, homes in wanted for home in homes))[: 10 * MOST_FILES]
        texts = {path: text async for path, text in self.symbols.texts(candidates)}
        wanted = [
            (
                path,
                callee,
                {home: linked for home, linked in homes.items() if may_define(texts.get(home, ""), callee.name)},
            )
            for path, callee, homes in wanted
        ]
        likely = dict.fromkeys(home for _, _, homes in wanted for home in list(homes)[:FILES_PER_NAME])
        files = await self.symbols.files(list(likely)[:MOST_FILES])
        return [excerpt for path, callee, homes in wanted for excerpt in _defined(path, callee, homes, files)]

    def _homes(self, path: str, callee: Callee, mentioned: set[str]) -> dict[str, bool]:
        """The files that may define what is called, the likeliest first, each with whether it is linked."""
        naming = self._naming(callee.name, path)
        linked = {home for home in naming if plain(module_name(home)) in mentioned}
        if callee.receiver is None:
            linked.add(path)
        if is_distinctive(callee.name):
            homes = naming if len(naming) <= FEW_FILES else linked
        elif callee.receiver is None:
            homes = linked
        else:
            homes = {home for home in linked if plain(callee.receiver) == plain(module_name(home))}
        named = (plain(callee.receiver or callee.name), plain(callee.name))
        ordered = sorted(
            (home for home in homes if is_test(path) or not is_test(home)),
            key=lambda home: (
                home != path,
                plain(module_name(home)) not in named,
                home not in linked,
                distance(path, home),
                home,
            ),
        )
        return {home: home in linked for home in ordered[:FEW_FILES] if not is_foreign(home)}

    def _naming(self, name: str, path: str) -> set[str]:
        family = family_of(path)
        return {other for other in self.naming[name] if family_of(other) == family}


async def _files_naming(
    symbols: Symbols,
    changed: Mapping[str, CodeFile],
    changes: Mapping[str, list[Altered]],
    calls: Mapping[str, list[Callee]],
    importers: set[str],
) -> dict[str, set[str]]:
    """Return the files that hold each name. A common name is looked for only in files that may be linked."""
    owners = frozenset(change.owner for found in changes.values() for change in found if change.owner)
    names = owners.union(change.name for found in changes.values() for change in found)
    names = names.union(callee.name for found in calls.values() for callee in found)
    everywhere = frozenset(filter(is_distinctive, names)) | owners
    mentioned = set().union(*map(_mentioned, changed.values()))
    families = set(map(family_of, [*changes, *calls])) if names else set()
    # Where reading costs requests, only the files that are known to matter are read.
    known = {*changed, *sorted(importers)[:MOST_FILES]}
    searched = [p for p in symbols.sources if family_of(p) in families and (symbols.snapshot.whole or p in known)]
    naming: dict[str, set[str]] = defaultdict(set)
    linked = {*changed, *importers, *(path for path in searched if plain(module_name(path)) in mentioned)}
    async for path, text in symbols.texts(path for path in searched if everywhere or path in linked):
        found = words_in(text, everywhere)
        if path in linked or found & owners:
            found = words_in(text, names)
        for name in found:
            naming[name].add(path)
    return naming


def _mentioned(file: CodeFile) -> set[str]:
    """Return the file's words in plain form, among which are the names of the modules that it uses."""
    return {plain(word) for word in words_of(line.replace("-", "") for line in file.lines)}


def _may_be_foreign(callee: Callee, imported: set[str]) -> bool:
    """Where names are imported one by one, a bare `Error` that is not imported is the file's own or the language's."""
    return callee.receiver is not None or callee.name in imported or is_distinctive(callee.name)


def _sites(file: CodeFile, home: str, change: Altered) -> list[int]:
    own = file.defining(change.name)
    if own and file.path != home and not change.owner:
        return []  # it has its own of that name
    lines = [line for line in file.uses(change.name) if not any(line in definition.lines for definition in own)]
    if change.owner and file.path != home and not is_distinctive(change.name):
        lines = [line for line in lines if any(dot + change.name in file.code[line - 1] for dot in (".", "::", "->"))]
    overrides = [each.named for each in own if file.path != home and change.how != "changed"]
    return [*overrides, *lines][:SITES_PER_FILE]


def _around(file: CodeFile, line: int) -> list[int]:
    """The whole call, two lines on each side within its function, and that function's first line."""
    end, depth = line, 0
    for end in range(line, min(line + MOST_CALL_LINES, len(file.code)) + 1):
        if (depth := depth + file.code[end - 1].count("(") - file.code[end - 1].count(")")) <= 0:
            break
    near = range(line - 2, end + 3)
    if not (named := [definition for definition in file.enclosing(line) if definition.name]):
        return list(range(line, end + 1))
    return [named[-1].named, *(number for number in near if number in named[-1].lines)]


def _defined(path: str, callee: Callee, homes: Mapping[str, bool], files: Mapping[str, CodeFile]) -> Iterator[Excerpt]:
    """The likeliest definition, with its overloads. Nothing, if several unlinked files have one."""
    found = [(files[home], files[home].defining(callee.name)) for home in homes if home in files]
    found = [(file, [each for each in defined if _is_reachable(file, each, path, callee)]) for file, defined in found]
    found = [(file, defined) for file, defined in found if defined]
    if not found or (len(found) > 1 and not homes[found[0][0].path]):
        return
    file, defined = found[0]
    worth = (6.0 if callee.called else 2.0) * (1 if homes[file.path] else 0.7) * (_IN_TESTS if is_test(path) else 1)
    for definition in defined[:3]:
        lines = definition.lines
        if len(lines) > (MOST_DEFINITION_LINES if callee.called else MOST_NAMED_LINES):
            if definition.kind == "type" or not callee.called:
                continue
            lines = range(definition.first, definition.opened + MOST_DEFINITION_LINES // 2)
        # Of two that are worth the same, the shorter leaves room for more.
        yield Excerpt(file, definition.named, lines, f"defines {callee.name}", worth / (1 + len(lines) / 40))


def _is_reachable(file: CodeFile, definition: Definition, path: str, callee: Callee) -> bool:
    """A common name with nothing before it means something in its own file, or at the top of another."""
    is_free = callee.receiver is None and not is_distinctive(callee.name) and file.path != path
    return not is_free or definition.kind == "type" or file.enclosing(definition.named)[0] == definition
