"""Runs the entries' structural checks over new code, with no model."""

import asyncio
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError

from sakura.change.diff import FileDiff
from sakura.errors import InputError
from sakura.graph.matching import rule_matches
from sakura.graph.stoppable import MOST_OVERRUNS, Overrun, stoppable
from sakura.graph.syntax import language_named, language_of
from sakura.memory.entries import fields as typed
from sakura.memory.entries.entry import Entry, describe_errors
from sakura.memory.recall import applies
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import stream
from sakura.records import Record
from sakura.records.review import SEVERITIES, Finding, Severity
from sakura.text.encoding import decode, is_binary
from sakura.text.lines import lines_of, shorten
from sakura.text.secrets import is_allowed
from sakura.text.translation import Speaker

MAX_FILE_BYTES = 5_000_000
MAX_QUOTED_LINES = 10

# A check for the key also runs on files that end so. C's headers are read as C++.
_DIALECTS = {"typescript": (".tsx",), "c": (".h",)}
# Standing alone, `f(x)` parses as a conversion in Go and as a type in C, and would match no call.
_CALL_CONTEXTS = {"go": "func f() {{ {} }}", "c": "void f() {{ {}; }}", "cpp": "void f() {{ {}; }}"}
_CALL = re.compile(r"[\w$.]+\(.*\)", re.DOTALL)
_STRINGS = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|/(?:\\.|[^/\\\s])+/""")


class Check(Record):
    """An ast-grep `pattern`, or a whole `rule` for what a pattern cannot say."""

    language: Annotated[str, BeforeValidator(lambda name: language_named(str(name)))]
    pattern: str | dict[str, Any] | None = None
    rule: dict[str, Any] | None = None
    constraints: dict[str, Any] | None = None
    message: typed.OneLine = ""
    severity: Annotated[Severity, BeforeValidator(typed.one_of(SEVERITIES))] = "minor"

    def covers(self, path: str) -> bool:
        return language_of(path) == self.language or path.lower().endswith(_DIALECTS.get(self.language, ()))

    def matches(self, text: str) -> list[range]:
        """Return the lines of each match, from 1. Raises InputError if the check is not accepted, or overruns."""
        try:
            (found,) = stoppable(rule_matches, text, self.language, [self.config(self.language)])
        except Overrun:
            raise InputError("it takes too long to run, so make it simpler") from None
        if isinstance(found, InputError):
            raise found
        return found

    def config(self, language: str) -> dict[str, Any]:
        """Return the check as ast-grep takes it."""
        return {"rule": self._rule(language), "constraints": self.constraints or {}}

    def _rule(self, language: str) -> dict[str, Any]:
        rules = [self.rule] if self.rule else []
        if isinstance(self.pattern, str) and language in _CALL_CONTEXTS and _CALL.fullmatch(self.pattern):
            context = _CALL_CONTEXTS[language].format(self.pattern)
            rules.append({"pattern": {"context": context, "selector": "call_expression"}})
        elif self.pattern:
            rules.append({"pattern": self.pattern})
        return {"all": rules}


def read_check(written: object) -> Check:
    """Read an entry's `check`, and make sure that it runs. Raises InputError."""
    if not isinstance(written, dict):
        raise InputError("it must be like {language: python, pattern: print($A), message: Use the logger}")
    try:
        check = Check.model_validate(typed.lower_keys(written))
    except ValidationError as error:
        raise InputError(describe_errors(error)) from None
    if not (check.pattern or check.rule):
        raise InputError("it needs a pattern or a rule")
    check.matches("")
    # The parser mends an unfinished pattern in silence, and the check would then never fire.
    if isinstance(check.pattern, str) and not _balanced(check.pattern):
        raise InputError(f"the brackets of its pattern {check.pattern!r} do not pair up")
    return check


def _balanced(pattern: str) -> bool:
    # Single quotes start a string in some languages and a lifetime in others, so either reading will do.
    code = _STRINGS.sub("", pattern)
    return any(
        all(reading.count(opening) == reading.count(closing) for opening, closing in ("()", "[]", "{}"))
        for reading in (code, re.sub(r"'[^']*'", "", code))
    )


@dataclass
class Checked:
    findings: list[Finding] = field(default_factory=list)
    learned: set[str] = field(default_factory=set)
    """The names of the entries that Sakura wrote itself, whose hits a model should confirm."""
    valid: int = 0
    """How many checks could be run."""
    paths: set[str] = field(default_factory=set)
    """The files that a check ran on."""
    too_large: dict[str, str] = field(default_factory=dict)
    """The files that a check applies to and was not tried on, each with the reason."""
    overran: dict[str, list[str]] = field(default_factory=dict)
    """By an entry's name, the files for which its check took too long."""
    warnings: list[str] = field(default_factory=list)


async def check_diffs(entries: Iterable[Entry], head: Snapshot, diffs: Sequence[FileDiff], say: Speaker) -> Checked:
    """Report each match that touches an added line. A new file that is too long to have a diff is checked whole."""
    lines = {diff.path: None if diff.unread else diff.added_lines for diff in diffs if not diff.skipped}
    unknown = {diff.path for diff in diffs if diff.unread and diff.status != "added"}
    return await run_checks(entries, head, lines, say, too_large=unknown)


async def run_checks(
    entries: Iterable[Entry],
    head: Snapshot,
    lines: Mapping[str, Collection[int] | None],
    say: Speaker | None = None,
    too_large: Collection[str] = (),
) -> Checked:
    """Report each match that touches one of a path's `lines` (None: any line)."""
    say = say or Speaker()
    checked = Checked()
    checks: dict[str, tuple[Entry, Check]] = {}

    def give_up(entry: Entry, error: InputError) -> None:
        checks.pop(entry.name, None)
        checked.warnings.append(say("The check of the entry {name} is invalid: {error}", name=entry.name, error=error))

    for entry in filter(lambda entry: entry.check, entries):
        try:
            checks[entry.name] = entry, read_check(entry.check)
        except InputError as error:
            give_up(entry, error)
    checked.learned = {entry.name for entry, _ in checks.values() if entry.learned}

    def due(path: str) -> list[tuple[Entry, Check]]:
        return [(entry, check) for entry, check in checks.values() if check.covers(path) and applies(entry, [path])]

    paths = [path for path in sorted(lines) if _has_code(head, path, lines[path]) and due(path)]
    large = (path for path in paths if path in too_large or head.files[path].size > MAX_FILE_BYTES)
    checked.too_large = {path: say("{path} is too large for the checks.", path=path) for path in large}
    checked.warnings += checked.too_large.values()
    async for path, data in stream(head, (path for path in paths if path not in checked.too_large)):
        if is_binary(data):
            continue
        text, pending = decode(data), due(path)
        # A check that keeps overrunning is not tried again, or it would cost its deadline for every file.
        tried = {e.name: check for e, check in pending if len(checked.overran.get(e.name, ())) < MOST_OVERRUNS}
        outcomes = await asyncio.to_thread(_outcomes, text, language_of(path) or "", tried)
        for entry, check in pending:
            if (outcome := outcomes.get(entry.name)) is None:
                checked.overran.setdefault(entry.name, []).append(path)
            elif isinstance(outcome, InputError):
                give_up(entry, outcome)
            else:
                checked.paths.add(path)
                checked.findings += _findings(entry, check, path, text, outcome, lines[path])
    checked.warnings += [_overrun_warning(name, slow, say) for name, slow in checked.overran.items()]
    checked.valid = len(checks)
    checked.findings.sort(key=lambda finding: (finding.path, finding.line))
    return checked


def _outcomes(text: str, language: str, checks: Mapping[str, Check]) -> dict[str, list[range] | InputError]:
    """Return, by name, what came of each check that did not overrun. One that does costs the others nothing."""

    def run(names: Sequence[str]) -> dict[str, list[range] | InputError] | None:
        try:
            outcomes = stoppable(rule_matches, text, language, [checks[name].config(language) for name in names])
        except Overrun:
            return None
        return dict(zip(names, outcomes, strict=True))

    if checks and (together := run(list(checks))):
        return together
    if len(checks) <= 1 or run([]) is None:  # with no check at all, it is the parsing that overruns
        return {}
    return {name: outcome for each in checks for name, outcome in (run([each]) or {}).items()}


def _overrun_warning(name: str, paths: Sequence[str], say: Speaker) -> str:
    return say(
        "The check of the entry {name} took too long. Files that it left out: {count} ({paths}).",
        name=name,
        count=len(paths),
        paths=shorten(", ".join(paths), 300),
    )


def _has_code(head: Snapshot, path: str, lines: Collection[int] | None) -> bool:
    return path in head.files and head.files[path].mode in ("file", "executable") and (lines is None or bool(lines))


def _findings(
    entry: Entry, check: Check, path: str, text: str, matches: list[range], wanted: Collection[int] | None
) -> list[Finding]:
    source = lines_of(text)
    by_line = {match.start: match for match in matches if wanted is None or any(line in wanted for line in match)}
    return [
        Finding(
            id="",
            path=path,
            line=line,
            end_line=(end := match[:MAX_QUOTED_LINES][-1]),
            severity=check.severity,
            title=check.message or entry.summary,
            body=entry.content,
            memory=(entry.name,),
            origin="check",
            quote="\n".join(source[line - 1 : end]),
            sources=entry.sources,
        )
        for line, match in by_line.items()
        if not any(is_allowed(source[number - 1], by_others=False) for number in (line, min(match[-1], len(source))))
    ]
